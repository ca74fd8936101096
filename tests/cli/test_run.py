import os
import re

import pytest
from conftest import OLDEST_CPU

SQUARES = """
    out = np.zeros(100, np.int32)
    cells = cl.Buffer(context, 0, out.nbytes)
    program = cl.Program(context, "kernel void k(global int* c) { int i = get_global_id(0); c[i] = i * i; }").build()
    program.k(queue, out.shape, None, cells)
    cl.enqueue_copy(queue, out, cells)
    print(out.sum())
"""


def test_exit_status_and_words_are_the_commands(clarify):
    done = clarify("run", "--quiet", "--", "sh", "-c", 'printf "%s|" "$@"; exit 7',
                   "sh", "a b", "--help", "$HOME", "--")
    assert (done.returncode, done.stdout, done.stderr) == (7, "a b|--help|$HOME|--|", "")


def test_missing_command_is_named(clarify):
    done = clarify("run", "--", "no-such-program")
    assert done.returncode == 127 and "no-such-program" in done.stderr
    assert clarify("run").returncode == 2


def test_clarify_is_the_only_platform(clarify):
    done = clarify("run", "--", "clinfo", "--list", OCL_ICD_VENDORS="/nowhere")
    assert [line for line in done.stdout.splitlines() if "Platform" in line] == ["Platform #0: Clarify"]


def test_clinfo_gets_every_answer(clarify):
    done = clarify("run", "--", "clinfo")
    assert "OpenCL 3.1" in done.stdout and ": error -" not in done.stdout and done.stderr == ""


def test_compute_units_follow_the_affinity_mask(clarify):
    core = min(os.sched_getaffinity(0))
    done = clarify("run", "--", "taskset", "-c", core, clarify.path, "devices")
    assert "compute units     1\n" in done.stdout


def test_cache_fills_and_clears(clarify, tmp_path):
    cache = {"CLARIFY_CACHE_DIR": tmp_path / "cache"}
    for _ in range(2):
        assert clarify.python(SQUARES, **cache).stdout == "328350\n"
        assert "entries  3\n" in clarify("cache", **cache).stdout
    assert "entries  0\n" in clarify("cache", "--clear", **cache).stdout


@pytest.mark.skipif(OLDEST_CPU != "x86-64-v2", reason="Arm has one width")
def test_lower_cpu_gets_no_wider_instructions(clarify, tmp_path):
    done = clarify.python(SQUARES, CLARIFY_CPU=OLDEST_CPU, CLARIFY_DUMP_DIR=tmp_path)
    assert done.stdout == "328350\n"
    code = os.popen(f"objdump -d {tmp_path}/k.so").read()
    assert "pmulld" in code and "%ymm" not in code and "%zmm" not in code


def test_bad_setting_is_named_and_ignored(clarify):
    done = clarify.python(SQUARES, CLARIFY_LANES="3")
    assert done.stdout == "328350\n" and "warning[bad-setting]: CLARIFY_LANES is '3'" in done.stderr


def test_idle_workers_sleep(clarify):
    done = clarify.python(SQUARES + """
    import pathlib, time
    def states():
        return {task.joinpath("stat").read_text().split()[2] for task in pathlib.Path("/proc/self/task").iterdir()
                if task.joinpath("comm").read_text() == "clarify-worker\\n"}
    program.k(queue, (1,), None, cells, wait_for=[gate := cl.UserEvent(context)])
    gate.set_status(0)
    queue.finish()
    while states() != {"S"}:
        time.sleep(0.01)
    """)
    assert done.returncode == 0


def test_misspelt_rule_gets_a_suggestion(clarify):
    assert "did you mean 'argument-size'" in clarify("rules", "argument-sise").stderr
    assert "argument-size" in clarify("rules").stdout


def test_remarks_name_what_forces_a_gather(clarify):
    code = """
        program = cl.Program(context, '''kernel void k(global float* a, global int* index) {
            a[get_global_id(0)] =
                sin(a[index[get_global_id(0)]]); }''')
        print(program.build(OPTIONS).get_build_info(queue.device, cl.program_build_info.LOG))"""
    log = clarify.python(code.replace("OPTIONS", "'-cl-clarify-remarks'")).stdout
    assert re.search(r"'k' runs \d+ work-items at a time", log)
    assert re.search(r":2:\d+: remark: vector store", log) and re.search(r":3:\d+: remark: gather", log)


def test_remarks_describe_the_launch_once_also_from_a_cached_binary(clarify, tmp_path):
    code = """
        source = '''kernel void k(global float* a) {
            int x = 2 * get_global_id(0) + get_local_id(1);
            a[x] *= 2, a[x + 1] *= 3;
        }
        kernel void idle(global float* a) { *a = 0; }'''
        for _ in range(3):
            cl.Program(context, source).build().k(queue, (64, 2), (32, 2), cl.Buffer(context, 0, 1024))
        queue.finish()"""
    for _ in range(2):
        said = clarify.python(code, "run", "--remarks", PYOPENCL_NO_CACHE=None, XDG_CACHE_HOME=tmp_path).stderr
        assert re.findall(r"^remark: '(\w+)' .* groups of ([\dx]+)", said, re.M) == [("k", "32x2x1")], said
        assert "script.py:6:" in said and "vector types" not in said


def test_profiler_finds_the_kernels_name_in_a_file(clarify):
    done = clarify.python(SQUARES + """
    files = {line.split()[-1] for line in open("/proc/self/maps") if ".entry.so" in line}
    print([b"k.kernel" in open(name, "rb").read() for name in files])""")
    assert done.stdout.endswith("[True]\n")


@pytest.mark.parametrize("body, expected", [
    ("int x = get_global_id(0); a[x] = b[min(2 * n - x, max(x, -x))];", "vector load, or a gather where"),
    ("int x = 3 * get_global_id(0); a[x] = n; a[x + 1] = x; a[x + 2] = 2;", "vector store"),
    ("int at = get_global_id(0) * n + get_global_id(1); a[at] = b[at];", "in groups of 1x256x1, along y"),
    ("global int8* v = (global int8*)a + get_global_id(0); for (int i = 0; i < n; ++i) *v = *v * *v + i;",
     "keeps vector types whole")])
def test_common_shapes_need_no_gather(clarify, body, expected):
    log = clarify.python(f"""
        program = cl.Program(context, 'kernel void k(global int* a, global int* b, int n) {{ {body} }}')
        print(program.build('-cl-clarify-remarks').get_build_info(queue.device, cl.program_build_info.LOG))""").stdout
    assert expected in log and "remark: gather" not in log and "remark: scatter" not in log
