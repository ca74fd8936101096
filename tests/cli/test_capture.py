"""Launches are captured on each kind of device, and replay on the others."""
import re
import shutil
import signal
import struct
import subprocess
import sys

import pytest
from conftest import POCL, ROOT, SLOWDOWN, rules_in, skip_if_pocl_has

ON_POCL = {"OCL_ICD_VENDORS": POCL}
DEVICES = {"cpu": ["run"], "checked": ["check", "--launch", "1"], "imitated": ["run", "--as", "nvidia-h100"],
           "bridged": ["run", "--driver", POCL], "compared": ["check", "--driver", POCL, "--launch", "1"],
           "explained": ["explain"]}
# What the replay says when STEP is 2.
CASES = {
    "values": r"'out' differs in 64 of its 100 elements \(float\):\n  \[8\]: captured 28, replayed 29\n",
    "aliases": r"'a' .*\n  \[128\]: captured 78, replayed 79\n.*'overlapping' .*\n  \[0\]: captured 78, replayed 79\n"
               r".*'far' .*\n  \[0\]: captured 262300, replayed 262302\n",
    "large": r"'all' differs in (100000 of its 100000 elements \(Five\):\n  \[0\].a\[4\]"
             r"|\d+ of its 2000000 .*\n  \[16\]): captured 5, replayed 6",
    "images": r"'out' differs in 32 of its 128 pixels .*\n  \(0, 2\).x: captured 306397, replayed 306398\n",
    "svm": r"the SVM that was at .*\n  \[44\]: captured 19, replayed 20\n$",
    "usm": r"the device USM that was at .*\n  \[44\]: captured 19, replayed 20\n$",
    "linked": r"\[5\]: captured 11, replayed 12",
    "binary": r"\[5\]: captured 6, replayed 7",
}
MISCOMPILES = {"POCL_EXTRA_BUILD_FLAGS": "-Dget_global_size=get_num_groups"}
START = """
def launch(source, size, cells, group=None, options=[], flags=0, repeats=1):
    data = cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(cells, dtype=np.int32))
    kernel, = cl.Program(context, source).build(options).all_kernels()
    for _ in range(repeats):
        kernel(queue, (size,), group, data)
    queue.finish()
TWICE = "kernel void twice(global int* cells) {\\n  int i = get_global_id(0);\\n  cells[i] *= 2;\\n}\\n"
"""
EQUAL = "all outputs equal the captured ones\n"
FORMAT_1 = ROOT / "tests/data/launch-format-1.capture"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    subprocess.run(["cc", "-w", ROOT / "tests/cli/captured_launches.c", "-o", folder / "launches", "-lOpenCL"],
                   check=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-w", ROOT / "tests/bridge/usm_driver.c", "-o", folder / "libusm.so"],
                   check=True)
    return folder


@pytest.fixture
def kept(tmp_path):
    return tmp_path / "kept"


@pytest.fixture
def capture(clarify, kept):
    """Runs Python, and gives the result and the captures."""
    def start(code, *words, **variables):
        done = clarify.python(START + code, *(words or ["run"]), "--capture", kept, **ON_POCL, **variables)
        return done, sorted(kept.iterdir())
    return start


def under(clarify, *words):
    """Runs another verb, with the words after `--` given to a replay."""
    cut = words.index("--") + 1
    return clarify(*words[:cut], clarify.path, "replay", *words[cut:], **ON_POCL)


def assert_equal(done):
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.endswith(EQUAL), done.stdout + done.stderr


def edited(clarify, file, old, new):
    source = clarify.folder / "edited.cl"
    source.write_text(clarify("replay", file, "--print-source").stdout.replace(old, new))
    return source


@pytest.mark.parametrize("case, device", [
    (case, device) for case in CASES for device in DEVICES
    if case != "usm" and device != "imitated" or device == "cpu" or case == "values"])
def test_each_kind_of_argument_survives(clarify, built, kept, case, device):
    if (case, device) == ("svm", "compared"):
        skip_if_pocl_has("CL_DEVICE_SVM_FINE_GRAIN_SYSTEM")
    done = clarify(*DEVICES[device], "--capture", kept, "--", built / "launches", case, **ON_POCL)
    assert (done.returncode, rules_in(done)) == (0, []), done.stderr
    assert ("the chosen launches" if "--launch" in DEVICES[device] else "first launch of each kernel") in done.stderr
    file, = kept.iterdir()
    assert_equal(under(clarify, "check", "--", file))
    if device == "cpu":
        assert_equal(under(clarify, "explain", "--", file))
    done = clarify("replay", file, "--source", edited(clarify, file, "STEP 1", "STEP 2"))
    assert done.returncode == 1 and re.search(CASES[case], done.stdout), done.stdout + done.stderr
    if case == "aliases":
        assert file.stat().st_size < 20000


@pytest.mark.parametrize("verb", ["run", "explain"])
def test_usm_of_another_driver_replays_even_as_a_buffer(clarify, built, kept, verb):
    driver = built / "libusm.so"
    words = ["run", "--driver", driver] if verb == "run" else ["explain"]
    clarify(*words, "--capture", kept, "--", built / "launches", "interior", OCL_ICD_VENDORS=driver)
    file, = kept.iterdir()
    assert EQUAL in clarify("replay", file, "--driver", driver).stdout
    done = clarify("replay", file, "--as", "vivante-gc7000l", "--source", edited(clarify, file, "STEP 1", "STEP 2"))
    assert "[0]: captured 257, replayed 258" in done.stdout, done.stdout + done.stderr


def test_binary_of_unknown_source_replays_on_its_driver(clarify, built, kept):
    clarify("explain", "--capture", kept, "--", built / "launches", "binary", CLARIFY_CACHE=0, **ON_POCL)
    file, = kept.iterdir()
    assert_equal(under(clarify, "explain", "--", file))
    done = clarify("replay", file)
    assert done.returncode == 2 and "give it with --source" in done.stderr
    (source := clarify.folder / "k.cl").write_text("kernel void k(global int* cells, int n) { ++cells[n]; }")
    assert_equal(clarify("replay", file, "--source", source))


@pytest.mark.parametrize("device", ["cpu", "bridged", "explained"])
def test_chosen_launch_of_a_chain_has_its_own_inputs_and_outputs(clarify, capture, device):
    _, (file,) = capture("launch(TWICE, 4096, 4096, repeats=9)", *DEVICES[device], "--kernel", "twice", "--launch", 5)
    assert file.name == "twice-5.capture"
    done = clarify("replay", file, "--source", edited(clarify, file, "*= 2", "*= 3"))
    assert "[1]: captured 32, replayed 48\n" in done.stdout and "and 4090 more" in done.stdout


def test_default_is_the_first_launch_of_each_kernel_and_nothing_is_overwritten(capture):
    code = "launch(TWICE, 8, 8, repeats=3); launch(TWICE.replace('twice', 'again'), 8, 8)"
    capture(code)
    done, files = capture(code)
    assert [file.name for file in files] == ["again-1.2.capture", "again-1.capture", "twice-1.2.capture",
                                             "twice-1.capture"]
    assert "twice-1.2.capture" in done.stderr and "twice-1.capture" not in done.stderr


def test_choice_that_matches_nothing_is_reported(clarify, capture):
    done, files = capture("launch(TWICE, 8, 8)", "explain", "--kernel", "twise")
    assert (rules_in(done), files) == (["choice-never-launched"], []) and "did you mean 'twice'?" in done.stderr
    done = clarify("run", "--kernel", "twice", "true")
    assert done.returncode == 2 and "add --capture DIR" in done.stderr


def test_check_keeps_one_launch_for_each_cause(clarify, capture, tmp_path):
    (suppressions := tmp_path / "known.toml").write_text('format = 1\n[[suppress]]\nkernel = "known"\n')
    done, files = capture("""
launch(TWICE, 64, 64, repeats=20)
launch(TWICE, 65, 64, repeats=20)
launch(TWICE.replace("twice", "clean"), 64, 64)
launch(TWICE.replace("twice", "known"), 65, 64)
launch("kernel void racing(global int* cells) { cells[0] += get_global_id(0); }", 64, 64)
launch("kernel void fixed(global int* cells) { cells[0] = 1; }", 1, 1, flags=cl.mem_flags.READ_ONLY)
half = cl.Buffer(context, 0, 64)
cl.enqueue_copy(queue, half, np.zeros(8, np.int32))
cl.Program(context, 'kernel void unset(global int* p) { if (p[get_global_id(0)]) printf(""); }').build().unset(
    queue, (9,), None, half).wait()
""", "check", "--suppress", suppressions)
    expected = {"fixed": "write-to-read-only", "racing": "data-race", "twice": "out-of-bounds",
                "unset": "uninitialised-value"}
    assert [file.name.rsplit("-", 1)[0] for file in files] == [f"{name}-{rule}" for name, rule in expected.items()]
    (tmp_path / "script.py").unlink()
    for file, rule in zip(files, expected.values()):
        again = under(clarify, "check", "--", file)
        assert rules_in(again) == [rule] and f"found there: {rule}" in again.stdout, again.stdout + again.stderr
        assert again.stderr.splitlines()[0] in done.stderr and "script.py:" in again.stderr
        assert again.stdout.endswith(EQUAL)


def test_findings_on_another_driver_are_kept(clarify, capture):
    done, files = capture("""
launch(TWICE, 64, 64, repeats=9)
launch(TWICE, 65, 64)
launch("kernel void odd(global int* p) { p[get_global_id(0)] = get_global_size(0); }", 4, 4, (2,))
""", "check", "--driver", POCL, **MISCOMPILES)
    assert [file.name.rsplit("-", 1)[0] for file in files] == ["odd-results-differ", "twice-out-of-bounds"], done.stderr
    assert "[0]: captured 2, replayed 4" in clarify("replay", files[0]).stdout
    assert_equal(clarify("replay", files[0], "--driver", POCL, **MISCOMPILES))
    assert rules_in(under(clarify, "check", "--", files[1])) == ["out-of-bounds"]


def test_unwritten_output_is_no_finding_of_the_replay(clarify, capture):
    _, (file,) = capture("""
cl.Program(context, "kernel void k(global int* p) { p[get_global_id(0)] = 7; }").build().k(
    queue, (9,), None, cl.Buffer(context, 0, 4000)).wait()
""", "check", "--kernel", "k")
    assert_equal(under(clarify, "check", "--strict", "--", file))
    assert_equal(clarify("replay", file))


@pytest.mark.parametrize("device", ["bridged", "compared"])
def test_bytes_that_nothing_has_written_are_those_of_the_device(clarify, capture, device):
    _, (file,) = capture("""
program = cl.Program(context, '''
kernel void k(global int* fresh, global int* begun, global const int* unset, write_only image2d_t picture) {
  fresh[0] = begun[0] + unset[9];
  begun[1] = 1;
  write_imagei(picture, (int2)(0, 0), 1);
}''').build()
used = [cl.Buffer(context, 0, 4096) for _ in range(64)]
for number, each in enumerate(used):
    cl.enqueue_fill_buffer(queue, each, np.int32(number + 1), 0, 4096).wait()
del used, each
fresh, begun, unset = (cl.Buffer(context, 0, 4096) for _ in range(3))
picture = cl.Image(context, 0, cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32), (16, 16))
cl.enqueue_fill_buffer(queue, begun, np.int32(1), 0, 64)
program.k(queue, (1,), None, fresh, begun, unset, picture).wait()
""", *DEVICES[device])
    assert_equal(clarify("replay", file, "--driver", POCL))


@pytest.mark.parametrize("device", ["cpu", "explained"])
def test_headers_travel(clarify, capture, tmp_path, device):
    project = tmp_path / "project"
    (project / "include/deep").mkdir(parents=True)
    (project / "work").mkdir()
    (project / "include/a.h").write_text('#include "deep/b.h"\nint a(global int* p) {\n  return B + p[INDEX];\n}\n')
    (project / "include/deep/b.h").write_text('#include "../../c.h"\n#define B (C + 1)\n')
    (project / "private.txt").write_text("not for others")
    for name in "cde":
        (project / f"{name}.h").write_text(f"#define {name.upper()} 5\n")
    _, (file,) = capture(f"""
import os
os.chdir("{project}/work")
launch('''#include <a.h>
#include "{project}/d.h"
#include NAMED
// #line 1 "{project}/private.txt"
kernel void k(global int* cells) {{ cells[0] = a(cells) + D + E + 100; }}''', 1, 4,
       options=["-I../include", "-I", "{project}", "-DINDEX=3", "-DNAMED=<e.h>"])
""", *DEVICES[device])
    assert b"not for others" not in file.read_bytes()
    shutil.rmtree(project)
    assert_equal(clarify("replay", file))
    assert_equal(clarify("replay", file, "--driver", POCL))
    assert_equal(under(clarify, "explain", "--", file))
    done = under(clarify, "check", "--", file, "--source", edited(clarify, file, "a(cells)", "a(cells + 1)"))
    assert re.search(r"include/a\.h:3:.*return B \+ p\[INDEX\];", done.stderr, re.S), done.stderr


@pytest.mark.parametrize("verb", ["run", "explain"])
def test_specialised_spirv_replays(clarify, kept, tmp_path, verb):
    sys.path.insert(0, str(ROOT / "tests/spirv"))
    from modules import assembled, script
    module = assembled(tmp_path, names="OpDecorate %n SpecId 7", constants="%n = OpSpecConstant %uint 3",
                       body="%value = OpCopyObject %uint %n")
    code = script(module, "program.set_specialization_constant(7, np.uint32(41)); run(built(program))")
    words = ["run"] if verb == "run" else ["run", clarify.path, "explain"]
    (tmp_path / "host.py").write_text("import numpy as np, pyopencl as cl\ncontext = cl.create_some_context(False)\n"
                                      "queue = cl.CommandQueue(context)\n" + code)
    clarify(*words, "--capture", kept, sys.executable, tmp_path / "host.py")
    # The driver below `explain` captures too, but later.
    file = kept / "k-1.capture"
    assert_equal(clarify("replay", file))
    (source := tmp_path / "k.cl").write_text("kernel void k(global uint* out) { *out = 3; }")
    assert "captured 41, replayed 3" in clarify("replay", file, "--source", source).stdout


def test_breakpoint_binds_in_a_file_that_is_gone(clarify, capture, tmp_path):
    (source := tmp_path / "scale.cl").write_text(
        "// Scales.\n\nkernel void scale(global int* cells) {\n  int i = get_global_id(0);\n  cells[i] *= 3;\n}\n")
    _, (file,) = capture(f"launch('#define UNUSED\\n' * 5 + open('{source}').read(), 8, 8)", "explain")
    source.unlink()
    done = under(clarify, "debug", "--item", 6, "--ex", "break scale.cl:5", "--ex", "continue",
                 "--ex", "print cells[i]", "--ex", "continue", "--", file)
    assert re.search(r"scale.cl:5\n5\t +cells\[i\] \*= 3;\n\$1 = 6\n", done.stdout), done.stdout + done.stderr
    assert EQUAL in done.stdout


@pytest.mark.parametrize("device", ["cpu", "bridged", "explained"])
def test_crash_leaves_the_inputs(clarify, capture, device):
    done, (file,) = capture("launch('kernel void wild(global int* p) { p[(long)p[3] << 44] = 1; }', 1, 4)",
                            *DEVICES[device])
    assert done.returncode < 0 and file.name in done.stderr
    done = under(clarify, "check", "--", file)
    assert rules_in(done) == ["out-of-bounds"] and "not seen to end" in done.stdout and "no outputs" in done.stdout
    crashed = clarify("replay", file)
    assert crashed.returncode == -signal.SIGSEGV and rules_in(crashed) == ["crash"]
    assert not re.search(r"clarify\+0x|clarify::|replay\w*\.cpp|libc", done.stderr + crashed.stderr)


def test_crash_in_a_launch_that_is_not_checked_names_the_remedy(capture):
    code = """
kernel = cl.Program(context, "kernel void late(global int* p, long at) { p[at] = 1; }").build().late
data = cl.Buffer(context, 0, 64)
for at in 0, 0, 0, 0, 1 << 44:
    kernel(queue, (1,), None, data, np.int64(at)).wait()
"""
    done, files = capture(code, "check", "--driver", POCL)
    assert done.returncode < 0 and not files and "choose that one with --launch N" in done.stderr
    _, (file,) = capture(code, "check", "--driver", POCL, "--launch", 5)
    assert file.name == "late-5.capture"


@pytest.mark.parametrize("verb", ["run", "check"])
def test_hang_leaves_the_inputs(clarify, capture, verb):
    done, (file,) = capture("launch('kernel void stuck(volatile global int* p) { while (p[1]) {} }', 1, 4)",
                            verb, "--timeout", SLOWDOWN)
    assert done.returncode == 124
    done = clarify("replay", file, "--timeout", 0.5 * SLOWDOWN)
    assert done.returncode == 124 and "'stuck'" in done.stderr


def test_refused_launch_is_refused_again_on_the_captured_profile(clarify, kept):
    clarify.python(START + "launch(TWICE, 2048, 2048, (2048,))", "run", "--as", "vivante-gc7000l", clarify.path,
                   "explain", "--capture", kept)
    file, = kept.iterdir()
    again = clarify("replay", file)
    assert again.returncode == 1 and rules_in(again) == ["group-exceeds-device-limit"]
    assert "there it was refused with CL_INVALID_WORK_" in again.stdout
    assert clarify("replay", file, "--as", "none").returncode == 0


def test_explain_does_not_wait_for_a_user_event(capture):
    done, files = capture("""
gate, data = cl.UserEvent(context), cl.Buffer(context, 0, 64)
cl.Program(context, TWICE).build().twice(queue, (4,), None, data, wait_for=[gate])
gate.set_status(0)
launch(TWICE.replace("twice", "later"), 4, 4)
""", "explain")
    assert "warning[capture-failed]" in done.stderr and "user event" in done.stderr
    assert (done.returncode, [file.name for file in files]) == (0, ["later-1.capture"])


def test_full_disk_costs_only_the_capture(clarify, capture):
    done, files = capture("""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
launch(TWICE, 8, 1 << 20)
""")
    assert (done.returncode, rules_in(done), files) == (0, ["capture-failed"], []), done.stderr
    assert "cannot make the folder" in clarify("run", "--capture", "/dev/null/kept", "true").stderr


def test_program_scope_variables_are_said_to_be_lost(clarify, capture):
    _, (file,) = capture("launch('global int n; kernel void k(global int* p) { *p = ++n; }', 1, 1, repeats=2, "
                         "options=['-cl-std=CL2.0'])", "run", "--launch", 2)
    done = clarify("replay", file)
    assert "program-scope variables are not kept" in done.stdout and "captured 2, replayed 1" in done.stdout


def test_tolerance_and_repeats(clarify, capture):
    _, (file,) = capture("launch('kernel void k(global float* p) { p[0] += 1000.0f; }', 1, 1)")
    source = edited(clarify, file, "1000.0f", "1000.1f")
    assert clarify("replay", file, "--source", source, "--tolerance", 1e-5).returncode == 1
    done = clarify("replay", file, "--source", source, "--tolerance", 1e-3, "--repeat", 3, "--times")
    assert done.returncode == 0 and "3 launches took" in done.stdout and re.search(r"\n +k +3 ", done.stderr)
    done = clarify("replay", file, "--source", edited(clarify, file, "+=", "+*="))
    assert done.returncode == 2 and "edited.cl:1:" in done.stderr


@pytest.mark.parametrize("device", ["cpu", "explained"])
@pytest.mark.parametrize("element, member", [("float3", ".y"), ("struct { char tag; float2 v[2]; }", ".v[1].x"),
                                             ("float", "[1]")])
def test_tolerance_reaches_into_vectors_and_structs(clarify, capture, device, element, member):
    kernel = (f"typedef {element} T{'[2]' if member == '[1]' else ''};"
              f"kernel void k(global T* p) {{ p[1]{member} = 1000.0f; }}")
    _, (file,) = capture(f"launch({kernel!r}, 1, 24)", *DEVICES[device])
    source = edited(clarify, file, "1000.0f", "1000.5f")
    assert f"[1]{member}: captured 1000, replayed 1000.5\n" in clarify("replay", file, "--source", source).stdout
    assert clarify("replay", file, "--source", source, "--tolerance", 1e-3, "--driver", POCL).returncode == 0
    done = under(clarify, "explain", "--", file, "--source", source, "--tolerance", 1e-3)
    is_bytes = device == "explained"
    assert (done.returncode, "--tolerance does not apply" in done.stdout) == (is_bytes, is_bytes), done.stdout


def test_source_gives_bytes_a_type(clarify, capture):
    _, (file,) = capture("launch('kernel void k(global void* p) { *(global float*)p = 1000.0f; }', 1, 1)")
    source = edited(clarify, file, "1000.0f", "1000.5f")
    assert "--tolerance does not apply" in clarify("replay", file, "--source", source, "--tolerance", 1e-3).stdout
    source.write_text(source.read_text().replace("void*", "float*"))
    assert clarify("replay", file, "--source", source, "--tolerance", 1e-3).returncode == 0


@pytest.mark.parametrize("parameters, count", [("global int* p, int more", "2 parameters"), ("", "0 parameters")])
def test_source_must_keep_the_parameters(clarify, capture, tmp_path, parameters, count):
    _, (file,) = capture("launch(TWICE, 8, 8)")
    (source := tmp_path / "k.cl").write_text(f"kernel void twice({parameters}) {{}}")
    for done in clarify("replay", file, "--source", source), under(clarify, "explain", "--", file, "--source", source):
        assert (done.returncode, rules_in(done)) == (2, [])
        assert f"k.cl has {count}, but the captured launch has arguments for 1" in done.stderr


@pytest.mark.parametrize("verb, option, value", [
    ("replay", "--tolerance", "nan"), ("replay", "--tolerance", "2"), ("replay", "--tolerance", ""),
    ("replay", "--timeout", "nan"), ("replay", "--source", ""), ("run", "--capture", ""), ("run", "--trace", "")])
def test_bad_value_is_refused(clarify, verb, option, value):
    done = clarify(verb, option, value, FORMAT_1 if verb == "replay" else "true")
    assert done.returncode == 2 and done.stderr.startswith(option + ": "), done.stderr


def test_format_1_still_opens(clarify):
    assert_equal(clarify("replay", FORMAT_1))
    done = clarify("replay", FORMAT_1, "--source", edited(clarify, FORMAT_1, "STEP 1", "STEP 2"))
    assert re.search(CASES["values"], done.stdout)


def test_bad_file_is_refused_by_name_and_cause(clarify, tmp_path):
    good, bad = FORMAT_1.read_bytes(), tmp_path / "bad.capture"
    files = [(good[:size], "is cut short") for size in (0, 5, 24, 100, good.index(b"ENDING"), len(good) - 1)]
    files += [(good[:at] + bytes([good[at] ^ 1]) + good[at + 1:], "is damaged") for at in range(24, len(good), 97)]
    files += [(good[:8] + struct.pack("<Q", 2) + good[16:], "needs a newer Clarify: it has format 2"),
              (b"kernel void k() {}", "is not a capture")]
    for contents, cause in files:
        bad.write_bytes(contents)
        done = clarify("replay", bad)
        assert (done.returncode, done.stdout) == (2, "") and f"{bad} {cause}" in done.stderr
    assert "is not a file" in clarify("replay", tmp_path).stderr
    assert "cannot open" in clarify("replay", tmp_path / "none").stderr
