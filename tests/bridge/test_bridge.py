"""Other drivers' devices in Clarify's contexts: PoCL, Oclgrind, and a spy that poses as a GPU."""
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import POCL, THREE_DEVICES, needs_oclgrind, rules_in

HERE = Path(__file__).parent
SET_UP = """
import os
cpu = cl.CommandQueue(context, context.devices[-1])
def build(source, *options): return cl.Program(context, source).build(list(options))
def buffer(count): return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(count, dtype=np.int32))
def read(memory, on=queue):
    values = np.empty(memory.size // 4, np.int32)
    cl.enqueue_copy(on, values, memory)
    return values
def code_of(call):
    try:
        call()
    except cl.Error as error:
        return error.code
"""


@pytest.fixture
def spy(clarify, spy_folder):
    def run(code, *options, mode=None):
        return clarify.python(SET_UP + code, "run", "--gpus", *options, OCL_ICD_VENDORS=spy_folder, SPY_MODE=mode)
    return run


@needs_oclgrind
def test_random_graphs_in_several_processes_equal_their_serial_results(clarify):
    def run(first):
        return clarify(*THREE_DEVICES, "--", sys.executable, HERE / "random_graph.py", *range(first, first + 10))
    for done in ThreadPoolExecutor(3).map(run, [0, 10, 20]):
        assert (done.returncode, done.stdout.count("on 3 devices"), rules_in(done)) == (0, 10, []), done.stderr


@needs_oclgrind
def test_kernels_with_several_constant_parameters_run_on_each_device(clarify):
    done = clarify.python(SET_UP + """
for count in (2, 3, 4):
    names = "abcd"[:count]
    kernel = build("kernel void k(global int* sum, %s) { *sum = %s; }" % (
        ", ".join("constant int* " + name for name in names), "+".join(name + "[1]" for name in names))).k
    for device in context.devices:
        out = buffer(1)
        kernel(cl.CommandQueue(context, device), (1,), None, out, *[buffer(2)] * count).wait()
        print(read(out)[0], end="")
""", *THREE_DEVICES)
    assert (done.stdout, done.stderr) == ("222333444", "")


SEPARATE_BUILDS = SET_UP + """
program = cl._cl._Program(context, '''kernel void same(global int* out) { *out = VALUE; }
    kernel void differs(SPACE int* in) {}''')
for index, device in enumerate(context.devices):
    program._build(f'-D "VALUE=({index} + 5)" -DSPACE={"constant" if index else "global"}'.encode(), [device])
"""


@needs_oclgrind
def test_each_device_is_built_for_alone(clarify):
    done = clarify.python(SEPARATE_BUILDS + """
binaries = program.get_info(cl.program_info.BINARIES)
for built in (program, cl.Program(context, context.devices, binaries[::-1]).build()):
    for device in context.devices:
        out = buffer(1)
        cl.Kernel(built, "same")(cl.CommandQueue(context, device), (1,), None, out).wait()
        print(read(out)[0], end="")
""", *THREE_DEVICES)
    assert (done.stdout, done.stderr) == ("567765", "")


@needs_oclgrind
def test_true_mismatch_shows_both_signatures(clarify):
    done = clarify.python(SEPARATE_BUILDS + 'print(code_of(lambda: cl.Kernel(program, "differs")))', *THREE_DEVICES)
    assert done.stdout == "-47\n" and rules_in(done) == ["kernel-signature-differs"]
    assert re.search(r"on (pthread|cpu).*\(global int\* in\)\n.*on Oclgrind.*\(constant int\* in\)", done.stderr)


def test_binary_outlives_the_headers_that_it_included(clarify, tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 42\n")
    done = clarify.python(SET_UP + f"""
binaries = build('#include "value.h"\\nkernel void k(global int* p) {{ *p = VALUE; }}', "-I{tmp_path}").binaries
os.remove("{tmp_path}/value.h")
out = buffer(1)
program = cl._cl._Program(context, context.devices, binaries)
program._build(b"")
cl.Kernel(program, "k")(queue, (1,), None, out)
print(read(out))
""", "run", "--driver", POCL)
    assert (done.stdout, done.stderr) == ("[42]\n", "")


def test_source_that_only_the_driver_accepts_runs_there(spy):
    done = spy("""
out = buffer(1)
source = "typedef struct { int a, b; } S; kernel void k(global int* p, S s) { *p = s.b + 4 * __linux__; }"
cl.Program(context, source).build(devices=context.devices[:1]).k(queue, (1,), None, out, np.int32([1, 2]).tobytes())
print(read(out))
""")
    assert done.stdout.endswith("[6]\n") and done.stderr == ""


def test_data_moves_only_where_it_is_lacking(spy):
    done = spy("""
add = build("kernel void k(global int* to, global int* from) { to[get_global_id(0)] += from[get_global_id(0)]; }").k
total, step, fresh = buffer(1024), buffer(1024), cl.Buffer(context, 0, 4096)
add(queue, (1024,), None, total, step)
cl.enqueue_copy(queue, fresh, total)
done = add(queue, (1024,), None, total, fresh)
done = add(cpu, (256,), None, total[1024:2048], step, wait_for=[done])
add(queue, (1024,), None, total, step, wait_for=[done])
print(read(total)[[1, 257]], read(step)[1])
""")
    launch = "launch after 0 events"
    assert done.stdout.replace("spy: ", "").splitlines() == [
        "write 4096 at 0", "write 4096 at 0", launch, launch, "read 1024 at 1024", "write 1024 at 1024", launch,
        "read 4096 at 0", "[   5 1286] 1"]


def test_devices_overlap_and_one_device_keeps_its_own_events(spy):
    done = spy("""
program = build('''kernel void stay(volatile global int* p) { for (long i = 0; i < 1L << 60; ++i) ++*p; }
                   kernel void set(global int* p) { *p = 7; }''')
endless = program.stay(queue, (1,), None, buffer(1))
program.set(cl.CommandQueue(context), (1,), None, buffer(1), wait_for=[endless])
out = buffer(1)
program.set(cpu, (1,), None, out)
print(read(out, cpu), endless.command_execution_status > 0, flush=True)
os._exit(0)
""")
    assert done.stdout.endswith("launch after 1 events\n[7] True\n")


def test_failed_command_names_its_driver_and_other_devices_go_on(spy):
    done = spy("""
kernel = build("kernel void k(global int* p) { *p = 7; }").k
print(code_of(kernel(queue, (1,), None, buffer(1)).wait))
out = buffer(1)
kernel(cpu, (1,), None, out)
print(read(out, cpu))
""", mode="broken")
    assert done.stdout.endswith("-14\n[7]\n")
    assert re.search(r"driver-refused\]: a command failed on .* with CL_OUT_OF_RESOURCES\n.*libspy.so", done.stderr)


def test_driver_that_cannot_load_is_named_and_left_out(clarify, tmp_path):
    for name, text in {"gone": "libgone.so", "empty": "", "other": "libm.so.6", "pocl": Path(POCL).read_text()}.items():
        (tmp_path / f"{name}.icd").write_text(text)
    done = clarify("devices", "--driver", tmp_path, "--driver", POCL)
    assert re.findall(r"^(\d): (?:pthread|cpu|(Clarify))", done.stdout, re.M) == [("0", ""), ("1", "Clarify")]
    assert re.findall(r"driver-unavailable\]: .*/(\w+).icd", done.stderr) == ["empty", "gone", "other"]
    assert clarify("run", "--driver", tmp_path / "typo.icd", "--", "true").returncode == 2


def test_query_that_understates_refuses_nothing(spy):
    done = spy('build("kernel void k(constant int* p) {}").k(queue, (1024,), (1024,), buffer(1 << 16)).wait()')
    assert (done.returncode, done.stderr) == (0, "")


APART = """
out = buffer(2048)
build('''kernel __attribute__((reqd_work_group_size(32, 16, 1))) void k(global int* out) {
  out[(get_global_id(1) - 3) * 64 + get_global_id(0)] = get_local_id(0) + 100 * get_local_id(1)
      + 10000 * get_group_id(1) + 100000 * (get_num_groups(0) == 2 && get_local_size(1) == 16);
}''').k(queue, (64, 32), (32, 16), out, global_offset=(0, 3))
y, x = np.divmod(np.arange(2048), 64)
print(np.array_equal(read(out), x % 32 + 100 * (y % 16) + 10000 * (y // 16) + 100000))
"""
TOGETHER = """
out = buffer(1024)
kernel = build('''kernel void k(global int* out, local int* shared) {
  shared[get_local_id(0)] = out[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)] + 1;
}''').k
for _ in range(3):
    kernel(queue, (1024,), (1024,), out, cl.LocalMemory(%d))
print(np.array_equal(read(out), np.arange(1024)[::-1] + 3))
"""


@pytest.mark.parametrize("code, mode, refusal, way, launches", [
    (APART, "strict", "group-exceeds-kernel-limit", "in smaller groups", 1),
    (TOGETHER % 4096, "registers", "driver-refused", "-cl-nv-maxrregcount=64", 3),
    (TOGETHER % 4096, "strict", "group-exceeds-kernel-limit", "on Clarify's CPU device", 0),
    (TOGETHER % 65536, None, "local-memory-exceeded", "on Clarify's CPU device", 0),
], ids=["apart", "registers", "together", "local memory"])
def test_repair_takes_the_first_way_that_applies(spy, code, mode, refusal, way, launches):
    assert set(rules_in(spy(code, mode=mode))) == {refusal}
    done = spy(code, "--repair", mode=mode)
    assert done.stdout.endswith("True\n") and done.stdout.count("spy: launch") == launches, done.stderr
    assert rules_in(done) == ["launch-repaired"] and way in done.stderr.splitlines()[0]
    assert "imitation" not in done.stderr


@pytest.mark.parametrize("group", [1024, 2048])
def test_no_repair_follows_a_crash(spy, group):
    done = spy(f"""
kernel = build("kernel void k() {{ barrier(CLK_LOCAL_MEM_FENCE); }}").k
kernel(queue, (13,), None)
kernel(queue, (2048,), ({group},)).wait()
""", "--repair", mode="crashes")
    assert done.returncode == 1 and "no longer runs any command" in done.stderr
    assert "launch-repaired" not in rules_in(done)


@pytest.mark.parametrize("code", [APART, TOGETHER % 65536], ids=["apart", "together"])
def test_repair_works_on_a_profile(clarify, code):
    done = clarify.python(SET_UP + code, "run", "--as", "amd-tahiti", "--repair")
    assert (done.stdout, rules_in(done)) == ("True\n", ["launch-repaired"])


@pytest.mark.parametrize("attribute, sizes, rule", [
    ("__attribute__((reqd_work_group_size(64, 1, 1)))", "(2048,), (2048,)", "group-differs-from-required"),
    ("", "(3000,), (2048,)", "range-not-multiple-of-group"),
    ("", "(1 << 20,), (1 << 20,)", "group-exceeds-device-limit")])
def test_repair_hides_no_mistake(spy, attribute, sizes, rule):
    done = spy(f'build("kernel {attribute} void k() {{}}").k(queue, {sizes})', "--repair")
    assert done.returncode == 1 and rules_in(done) == [rule]
