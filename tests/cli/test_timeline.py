"""--times and --trace, on the CPU device, under `check`, and on another driver in both ways."""
import json
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import POCL, ROOT, SLOWDOWN, needs_memory_limits

MODES = {"run": ["run"], "check": ["check"], "imitated": ["run", "--as", "amd-tahiti"], "explain": ["explain"],
         "bridged": ["run", "--driver", POCL]}
everywhere = pytest.mark.parametrize("mode", MODES)
on_each_path = pytest.mark.parametrize("mode", ["run", "explain", "bridged"])

SET_UP = """import os, time
SOURCE = '''kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }
    kernel void copy(global const int* in, global int* out) { out[get_global_id(0)] = in[get_global_id(0)]; }
    kernel void spin(volatile global int* a) { while (!*a); }'''
program = cl.Program(context, SOURCE).build(devices=[queue.device])
twice, copy, spin = program.twice, program.copy, program.spin
data = np.zeros(1 << 16, np.int32)
a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for _ in range(2))
"""
FIRST_LINE = 12


def script(*lines):
    return SET_UP + "\n".join(lines) + "\n"


def traced(clarify, mode, code, *options, status=0):
    path = clarify.folder / "trace.json"
    done = clarify.python(code, *MODES[mode], "--times", "--trace", path, *options, OCL_ICD_VENDORS=POCL)
    assert done.returncode == status, done.stderr
    return done, json.loads(path.read_text())["traceEvents"]


def slices(events, name):
    return [event for event in events if event["ph"] == "X" and event["name"] == name]


def row_names(events):
    return {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}


def advice_in(done):
    return re.findall(r"^advice\[([\w-]+)\]", done.stderr, re.M)


def compiled(folder, body):
    (folder / "main.c").write_text(f'#include "{ROOT}/tests/rules/prelude.h"\n#include <stdio.h>\n{body}')
    subprocess.run(["cc", "-g", "-w", "-fpermissive", "main.c", "-lOpenCL"], cwd=folder, check=True)
    return folder / "a.out"


@everywhere
def test_table_and_trace_have_every_command_with_its_site(clarify, mode):
    done, events = traced(clarify, mode, script(
        "for _ in range(37): twice(queue, (4096,), (64,), a)",
        "for _ in range(5): twice(queue, (64, 1), None, a)",
        "cl.enqueue_copy(queue, data, a)",
        "queue.finish()"))
    time = r"[\d.]+ [nµm]?s"
    assert re.search(rf"\n    twice +42 +{time} +{time} +[\d.]+% +\S*script.py:\d+ and 1 more\n", done.stderr)
    assert re.search(rf"\n    clEnqueueReadBuffer \(256 KiB\) +1 .*script.py:{FIRST_LINE + 2}\n", done.stderr)
    assert re.search(r"Builds\n(.*\n)*    clBuildProgram: .* 1 .*script.py:8\n", done.stderr)
    assert re.search(rf"Host waits\n(.*\n)*    clFinish +1 .*script.py:{FIRST_LINE + 3}\n", done.stderr)
    assert sum(map(float, re.findall(r" ([\d.]+)%", done.stderr))) == pytest.approx(100, abs=0.5)
    assert not advice_in(done)

    runs, calls = slices(events, "twice"), slices(events, "clEnqueueNDRangeKernel")
    assert [(run["args"]["site"].split(":")[-1], run["args"]["size"]) for run in runs] == (
        37 * [(str(FIRST_LINE), "4096 work-items in groups of 64")] + 5 * [(str(FIRST_LINE + 1), "64x1 work-items")])
    names = row_names(events)
    assert {names[call["tid"]] for call in calls} == {"main thread"}
    assert {names[run["tid"]].split(" on ")[0] for run in runs} == {"queue 1"}
    # The device's rows are on the host's clock.
    (finish,) = slices(events, "clFinish")
    for call, run in zip(calls, runs, strict=True):
        assert call["ts"] <= run["ts"] <= finish["ts"] and run["dur"] > 0


@on_each_path
def test_times_are_those_of_the_programs_own_events(clarify, mode):
    done, events = traced(clarify, mode, script(
        "timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)",
        "events = [twice(timed, (1 << 16,), None, a) for _ in range(20)]",
        "timed.finish()",
        "print([event.profile.end - event.profile.start for event in events])"))
    assert [round(run["dur"] * 1000) for run in slices(events, "twice")] == json.loads(done.stdout)


@on_each_path
def test_rows_for_queues_and_threads_and_arrows_between_them(clarify, mode):
    _, events = traced(clarify, mode, script(
        "import threading",
        "other = cl.CommandQueue(context)",
        "firsts = [twice(queue, (64,), None, a) for _ in range(5)]",
        "thread = threading.Thread(target=lambda: copy(other, (64,), None, a, b, wait_for=firsts).wait())",
        "queue.flush(), thread.start(), thread.join()"))
    assert sorted(name.split()[0] for name in row_names(events).values()) == ["main", "queue", "queue", "thread"]
    (second,) = slices(events, "copy")
    assert second["args"]["site"].endswith(f"script.py:{FIRST_LINE + 3}")
    ends = [(event["tid"], event["ts"]) for event in events if event["name"] == "dependency"]
    arrows = list(zip(ends[::2], ends[1::2]))
    target = (second["tid"], second["ts"])
    assert arrows == [((first["tid"], first["ts"]), target) for first in slices(events, "twice")]


@on_each_path
def test_commands_that_end_out_of_order_do_not_overlap_on_a_track(clarify, mode):
    _, events = traced(clarify, mode, script(
        "loose = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)",
        "gate = cl.UserEvent(context)",
        "twice(loose, (64,), None, b, wait_for=[gate])",
        "for _ in range(100): copy(loose, (1 << 16,), None, a, cl.Buffer(context, 0, data.nbytes))",
        "gate.set_status(0), loose.finish()"))
    runs = slices(events, "twice") + slices(events, "copy")
    runs.sort(key=lambda run: (run["tid"], run["ts"]))
    assert len(runs) == 101
    # A queue has at most 32 tracks, and the last takes all that remains.
    runs = [run for run in runs if run["tid"] in sorted({run["tid"] for run in runs})[:31]]
    assert all(a["tid"] != b["tid"] or a["ts"] + a["dur"] <= b["ts"] + 1e-4 for a, b in zip(runs, runs[1:]))


def test_commands_of_a_command_buffer_are_timed(clarify, tmp_path):
    program = compiled(tmp_path, """int main(void) { setUp();
        cl_command_buffer_khr recorded = clCreateCommandBufferKHR(1, &queue, NULL, &error);
        size_t items = 64;
        for (int i = 0; i < 2; ++i)
            clCommandNDRangeKernelKHR(recorded, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, NULL);
        clFinalizeCommandBufferKHR(recorded);
        for (int i = 0; i < 3; ++i) clEnqueueCommandBufferKHR(0, NULL, recorded, NO_EVENTS), clFinish(queue);
    }""")
    assert re.search(r"Kernels.*\n    fill +6 .*\n  Transfers", clarify("run", "--times", program).stderr)


@on_each_path
def test_program_cannot_tell(clarify, tmp_path, mode):
    program = compiled(tmp_path, """int main(void) { setUp();
        const cl_queue_properties empty[] = {0}, none[] = {CL_QUEUE_PROPERTIES, 0, 0},
            timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, wrong[] = {CL_QUEUE_PROPERTIES, 1 << 20, 0};
        const cl_queue_properties* lists[] = {NULL, empty, none, timed, NULL, wrong};
        for (int i = 0; i < 7; ++i) {
            queue = i < 6 ? clCreateCommandQueueWithProperties(context, device, lists[i], &error)
                          : clCreateCommandQueue(context, device, 0, &error);
            printf("made %d", error);
            if (!queue) continue;
            cl_ulong flags = 9, list[4] = {9, 9, 9, 9}, time;
            size_t size = 9;
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
            printf(" flags %lu list %zu %lu %lu", flags, size, list[0], list[1]);
            cl_event event = launch(kernel, 64, 64);
            clFinish(queue);
            printf(" time %d", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
            printf(" marker %d\\n", clEnqueueMarker(queue, NULL) != 0);
            clReleaseEvent(event), clReleaseCommandQueue(queue);
        }
    }""")
    plain, timed = (clarify(*MODES[mode], *options, program, OCL_ICD_VENDORS=POCL) for options in ([], ["--times"]))
    assert (timed.returncode, timed.stdout) == (0, plain.stdout) and plain.stdout.count("time -7") == 5
    assert re.search(r"\n    fill +6 +\d", timed.stderr) and "Without times" not in timed.stderr


@on_each_path
def test_sites_differ_behind_one_function(clarify, tmp_path, mode):
    program = compiled(tmp_path, """void inner(void) { clReleaseEvent(launch(kernel, 64, 64)); }
        int main(void) { setUp();
            for (int i = 0; i < 50; ++i) {
                size_t items = 64;
                clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS);
                clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS);
                inner();
            }
            clFinish(queue);
        }""")
    clarify(*MODES[mode], "--trace", tmp_path / "t.json", program, OCL_ICD_VENDORS=POCL)
    runs = slices(json.loads((tmp_path / "t.json").read_text())["traceEvents"], "fill")
    assert [Path(run["args"]["site"]).name for run in runs] == 50 * ["main.c:7", "main.c:8", "prelude.h:42"]


def test_program_may_switch_profiling_itself(clarify, tmp_path, spy_library):
    program = compiled(tmp_path, """int main(void) { setUp();
        for (int enables = 1; enables >= 0; --enables) {
            cl_ulong old, now, time;
            clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, enables, &old);
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof now, &now, NULL);
            cl_event event = launch(kernel, 64, 64);
            clFinish(queue);
            error = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
            printf("saw %lu %lu %d\\n", old, now, error);
        }
    }""")
    done = clarify("explain", "--times", program, OCL_ICD_VENDORS=POCL, OPENCL_LAYERS=spy_library)
    assert re.findall("saw (.*)", done.stdout) == ["0 2 0", "2 0 -7"] and "spy: clear 2" not in done.stdout


@pytest.mark.parametrize("mode", ["explain", "bridged"])
@pytest.mark.parametrize("samples, event", [(False, "NULL"), (True, "NULL"), (True, "&event")])
def test_sampling_keeps_counts_and_totals(clarify, tmp_path, spy_library, mode, samples, event):
    program = compiled(tmp_path, """int main(void) { setUp();
        for (size_t i = 0, items = 64; i < 5000; ++i) {
            cl_event event = NULL;
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, EVENT);
            if (event) clReleaseEvent(event);
            if (i % 50 == 0) clFinish(queue);
        }
        clFinish(queue);
    }""".replace("EVENT", event))
    words = ["explain"] if mode == "explain" else ["run", "--driver", spy_library]
    done = clarify(*words, "--times", "--trace", tmp_path / "t.json", program, SPY_MODE="steady",
                   OCL_ICD_VENDORS=POCL, OPENCL_LAYERS=spy_library if mode == "explain" else None,
                   CLARIFY_SAMPLE=None if samples else 0)
    assert re.search(r"\n    fill +5000 +500 µs +100 ns ", done.stderr), done.stderr
    runs = slices(json.loads((tmp_path / "t.json").read_text())["traceEvents"], "fill")
    estimated = sum("estimated" in run["args"] for run in runs)
    assert [run["dur"] for run in runs] == 5000 * [0.1] and (estimated > 0) == samples
    assert (f"CLARIFY_SAMPLE is 0: fill ({estimated} times)" in done.stderr) == samples
    assert ("spy: clear 2" in done.stdout) == (mode == "explain" and event != "NULL")


UPLOAD, USE = "cl.enqueue_copy(queue, a, data)", "copy(queue, (64,), None, a, b)"
FRESH = "a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | cl.mem_flags.READ_ONLY, hostbuf=data)"
WASTEFUL = {
    "repeated-build": ("for i in range(5): cl.Program(context, SOURCE + ' ').build()",
                       r"the program with '\w+' was built 5 times where once would do"),
    "unchanged-upload": (f"{FRESH}; [({UPLOAD}, {USE}) for i in range(6)]",
                         "uploaded again 6 times, 1.50 MiB in all"),
    "unchanged-upload to new buffers": (f"for i in range(6): del a; {FRESH}; {USE}.wait()",
                                        "uploaded again [3-6] times"),
    "idle-device": (f"for i in range(20): {USE}; queue.finish(); time.sleep(0.03)",
                    "after 19 blocking calls of clFinish"),
    "idle-device now and then": (f"for i in range(33): {USE}; queue.finish(); time.sleep(0.07 * (i % 4 == 3))",
                                 r"after \d+ blocking calls of clFinish"),
}


@on_each_path
@pytest.mark.parametrize("case", WASTEFUL)
def test_advice(clarify, mode, case):
    code, message = WASTEFUL[case]
    done, _ = traced(clarify, mode, script(code, "queue.finish()"), "--strict")
    assert advice_in(done) == [case.split()[0]] and re.search(message, done.stderr), done.stderr
    assert re.search(rf"note: the call is \w+ at \S*script.py:{FIRST_LINE}\n", done.stderr)


@pytest.mark.parametrize("mode", ["run", "bridged"])
def test_upload_is_unchanged_if_the_kernel_only_reads(clarify, mode):
    done, _ = traced(clarify, mode, script(f"for i in range(6): {UPLOAD}; {USE}", "queue.finish()"))
    assert advice_in(done) == ["unchanged-upload"]


def builds_with_header(source, value, call="_build(f'-I{os.path.dirname(header)}'.encode())"):
    return ["header = os.path.join(os.path.dirname(__file__), 'made.h')",
            "for i in range(4):",
            f"    with open(header, 'w') as file: file.write(text := f'#define V {{{value}}}')",
            f"    cl._cl._Program(context, {source!r} + SOURCE).{call}"]


@on_each_path
def test_build_with_the_same_header_is_repeated(clarify, mode):
    done, _ = traced(clarify, mode, script(*builds_with_header('#include "made.h"\n', "1")))
    assert advice_in(done) == ["repeated-build"]


@pytest.mark.parametrize("local, repeats", [("64", 3), ("8 << i", 0)])
def test_only_machine_code_that_was_made_before_is_wasted(clarify, local, repeats):
    done, events = traced(clarify, "run", script(
        "source = 'kernel void k(global int* a) { a[get_global_id(0)] = get_local_size(0); }'",
        "programs = [cl.Program(context, source).build(devices=[queue.device]) for _ in range(4)]",
        f"for i in range(4): programs[i].k(queue, (64,), ({local},), a).wait()"))
    builds, makings = slices(events, "clBuildProgram: k"), slices(events, "making machine code: k")
    assert len(builds) == len(makings) == 4
    number, unit = re.search(r"which wasted ([\d.]+) (\S+)", done.stderr).groups()
    assert float(number) * {"µs": 1, "ms": 1e3, "s": 1e6}[unit] == pytest.approx(
        sum(event["dur"] for event in builds[1:] + makings[4 - repeats:]), rel=0.01)


CLOSE = {
    "headers": builds_with_header('#include "made.h"\n', "i"),
    "headers that a macro names": builds_with_header('#define TEXT(x) #x\n#include TEXT(made.h)\n', "i"),
    "embedded headers": builds_with_header(
        '#include "given.h"\n', "i", "compile(b'', None, [('given.h', cl._cl._Program(context, text))])"),
    "const that is cast away": [
        "cast = cl.Program(context, 'kernel void k(global const int* a) { ++*(global int*)a; }').build().k",
        f"data[0] = 1\nfor i in range(4): {UPLOAD}; cast(queue, (1,), None, a)"],
    "builds": ["for i in range(4): cl.Program(context, SOURCE).build(f'-DN={i}')",
               "for i in range(4): cl.Program(context, SOURCE + f'// {i}').build()",
               "for i in range(2): cl.Program(context, SOURCE + '  ').build()"],
    "uploads": [f"for i in range(4): data[12345] += 1; {UPLOAD}; {USE}",
                f"data[0] = 1\nfor i in range(4): {UPLOAD}; twice(queue, (64,), None, a)",
                f"for i in range(4): {UPLOAD}; cl.enqueue_fill_buffer(queue, a, np.int32(1), 64, 4)",
                f"for i in range(4): {UPLOAD}; twice(queue, (1,), None, a[4096:8192])",
                f"for i in range(4):\n    {UPLOAD}\n    cl.enqueue_copy(queue, a, data[:1] + 1)",
                "data[0] = 2\nfor i in range(4): cl.enqueue_copy(queue, b, data[:8192], dst_offset=32768 * i)",
                "data[0] = 3\nkept = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for i in range(4)]"],
    "bytes that a read has yet to bring": [
        "gate = cl.UserEvent(context)",
        "events = [cl.enqueue_marker(queue, wait_for=[gate])]",
        "for i in range(4):",
        "    events += [twice(queue, (64,), None, b), cl.enqueue_copy(queue, data, b, is_blocking=False),",
        "               cl.enqueue_copy(queue, a, data, is_blocking=False)]",
        "gate.set_status(0)"],
    "waits": [f"for i in range(12): {USE}; time.sleep(0.01)",
              f"for i in range(4): {USE}; queue.finish(); time.sleep(0.05)",
              f"for i in range(10): {USE}.wait(); cl.Program(context, f'// {{i}}').build(); time.sleep(0.02)"],
}


@on_each_path
@pytest.mark.parametrize("case", CLOSE)
def test_no_advice_for_programs_that_come_close(clarify, mode, case):
    done, _ = traced(clarify, mode, script(*CLOSE[case], "queue.finish()"))
    assert not advice_in(done), done.stderr


@on_each_path
def test_single_pause_is_no_habit_of_idling(clarify, tmp_path, mode):
    program = compiled(tmp_path, """#include <unistd.h>
        int main(void) { setUp();
            for (int i = 0; i < 9; ++i) {
                launch(kernel, 64, 64);
                clFinish(queue);
                if (i == 4) usleep(500000);
            }
        }""")
    done = clarify(*MODES[mode], "--times", program, OCL_ICD_VENDORS=POCL)
    assert re.search(r"\n    clFinish +9 ", done.stderr) and not advice_in(done), done.stderr


def test_header_that_only_the_driver_includes_counts(clarify):
    source = '#ifdef POCL_DEVICE_ADDRESS_BITS\n#include "made.h"\n#endif\n'
    done, _ = traced(clarify, "bridged", script(*builds_with_header(source, "i")))
    assert not advice_in(done), done.stderr


@on_each_path
def test_crash_still_gives_table_and_trace(clarify, mode):
    done, events = traced(clarify, mode, script("for _ in range(3): twice(queue, (64,), None, a)",
                                                "queue.finish(), os.abort()"), status=-signal.SIGABRT)
    assert re.search(r"\n    twice +3 +\d", done.stderr) and len(slices(events, "twice")) == 3


@on_each_path
def test_timeout_shows_what_was_under_way(clarify, mode):
    done, events = traced(clarify, mode, script("spin(queue, (1,), None, a)", "queue.finish()"),
                          "--timeout", SLOWDOWN, status=124)
    (wait,) = slices(events, "clFinish")
    assert wait["args"]["unfinished"] and wait["dur"] >= 1e6
    assert re.search(r"\n    spin +1 +- +- ", done.stderr) and re.search("not in the totals: .*spin", done.stderr)


def test_refused_launch_is_not_counted(clarify):
    done, events = traced(clarify, "explain", script(
        "twice(queue, (64,), None, a).wait()", "try: twice(queue, (64,), (63,), a)", "except cl.Error: pass"))
    assert re.search(r"\n    twice +1 ", done.stderr) and "not counted: twice\n" in done.stderr
    assert [call["args"].get("failed") for call in slices(events, "clEnqueueNDRangeKernel")] == [None, True]


def test_forked_and_started_processes_are_added_up(clarify):
    done, events = traced(clarify, "run", script(
        "import subprocess, sys",
        "before = twice(queue, (64,), None, a)",
        "queue.finish()",
        "if len(sys.argv) > 1: sys.exit()",
        "if os.fork() == 0: twice(queue, (64,), None, a, wait_for=[before]).wait(), os._exit(0)",
        "os.wait(), subprocess.run([sys.executable, __file__, 'again'])"))
    assert "in 3 processes" in done.stderr and re.search(r"\n    twice +3 ", done.stderr) and not advice_in(done)
    assert len({run["pid"] for run in slices(events, "twice")}) == 3


def test_work_on_clarifys_own_threads_has_no_site(clarify):
    _, events = traced(clarify, "bridged", script(
        "gate = cl.UserEvent(context)", "done = twice(queue, (64,), None, a, wait_for=[gate])",
        "gate.set_status(0), done.wait()"))
    (upload,) = slices(events, "copying data to the device")
    assert upload["args"] == {"site": "", "size": "256 KiB"}


def test_explaining_clarify_itself_counts_once(clarify):
    done = clarify.python(script(USE + ".wait()"), "run", "--", clarify.path, "explain", "--times")
    assert re.search(r"\n    copy +1 ", done.stderr) and "processes" not in done.stderr


@pytest.mark.parametrize("mode", ["run", "explain"])
def test_builds_from_a_cache_of_binaries_are_repeated_too(clarify, mode):
    done, _ = traced(clarify, mode, script(
        "for i in range(4): cl.Program(context, context.devices, program.binaries).build()"))
    assert advice_in(done) == ["repeated-build"]


def test_bad_upload_is_still_reported_by_check(clarify, tmp_path):
    program = compiled(tmp_path, """int main(void) { setUp();
        cl_mem large = clCreateBuffer(context, 0, 1 << 20, NULL, &error);
        clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, 1 << 20, (void*)4096, NO_EVENTS);
    }""")
    plain, timed = clarify("check", program), clarify("check", "--times", program)
    assert timed.returncode == plain.returncode == 1 and timed.stderr.splitlines()[0] == plain.stderr.splitlines()[0]


@needs_memory_limits
def test_memory_does_not_grow_with_the_commands(clarify, tmp_path):
    program = compiled(tmp_path, """int main(int count, char** words) { setUp();
        for (int i = atoi(words[1]); i-- > 0;) {
            clReleaseEvent(launch(kernel, 1, 1));
            if (i % 1000 == 0) clFinish(queue);
        }
        system("grep VmHWM /proc/$PPID/status");
    }""")
    peaks = []
    for count in (50_000, 1_000_000):
        # The command's data may take 32 MiB, which is a third of the log.
        done = subprocess.run(
            [clarify.path, "run", "--times", "--trace", "/dev/null", "sh", "-c", f"ulimit -d hard; {program} {count}"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, resource.RLIM_INFINITY)),
            capture_output=True, text=True, check=True)
        assert re.search(rf"\n    fill +{count} ", done.stderr)
        peaks.append(int(done.stdout.split()[-2]))
    assert peaks[1] < peaks[0] + 8192


def test_options_as_variables_and_without_opencl(clarify, tmp_path):
    done = clarify("explain", "true", CLARIFY_TIMES=1, CLARIFY_TRACE=tmp_path / "t.json")
    assert "no OpenCL call" in done.stderr and json.loads((tmp_path / "t.json").read_text())["traceEvents"] == []


def test_each_rank_has_its_own_trace(clarify, tmp_path):
    clarify("explain", "--trace", tmp_path / "t.html", "true", OMPI_COMM_WORLD_RANK=3, OMPI_COMM_WORLD_SIZE=4)
    assert [path.name for path in tmp_path.iterdir()] == ["t.3.html"]


def test_bad_trace_files(clarify, tmp_path):
    (tmp_path / "main.py").write_text("print('ran')")
    for path, reason in [(tmp_path / "main.py", "is no trace"), (tmp_path / "none/t.json", "No such file"),
                         (tmp_path, "Is a directory")]:
        done = clarify("explain", "--trace", path, "echo", "ran")
        assert (done.returncode, done.stdout) == (2, "") and reason in done.stderr
    assert (tmp_path / "main.py").read_text() == "print('ran')"
    for name in 2 * ["t.json", "t.html"]:
        assert clarify("explain", "--trace", tmp_path / name, "true").returncode == 0
    done = clarify.python(script(USE + ".wait()"), "run", "--times", "--trace", "/dev/full")
    assert done.returncode == 2 and "No space left" in done.stderr and re.search(r"\n    copy +1 ", done.stderr)


@pytest.mark.parametrize("name", ["both.json", "both.sarif"])
def test_trace_and_reports_need_two_files(clarify, tmp_path, name):
    def is_refused(*options, **variables):
        done = clarify("explain", "--trace", tmp_path / name, *options, "echo", "ran", **variables)
        return (done.returncode, done.stdout) == (2, "") and "both the reports and the trace" in done.stderr

    assert is_refused("--report", f"{tmp_path}/./{name}") and is_refused(CLARIFY_REPORT=tmp_path / name)
    (tmp_path / name).touch()
    (tmp_path / "link").hardlink_to(tmp_path / name)
    assert is_refused("--report", tmp_path / "link")
    assert clarify("explain", "--trace", "/dev/null", "--report", "/dev/null", "true").returncode == 0


def test_extensions_count_in_either_case(clarify, tmp_path):
    for name in ("U.HTML", "u.htm"):
        clarify("explain", "--trace", tmp_path / name, "--report", tmp_path / "R.SARIF", "true")
        assert (tmp_path / name).read_text().lower().startswith("<!doctype html")
    assert "runs" in json.loads((tmp_path / "R.SARIF").read_text())


def test_program_outlives_a_full_log(clarify, tmp_path):
    program = compiled(tmp_path, """int main(void) { setUp();
        clReleaseEvent(launch(kernel, 1, 1));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, 200000});
        for (int i = 0; i < 5000; ++i) clReleaseEvent(launch(kernel, 1, 1));
        return clFinish(queue);
    }""")
    done = clarify("run", "--times", program)
    assert done.returncode == 0 and "end after 2048 calls" in done.stderr and re.search(r" fill +204\d ", done.stderr)
