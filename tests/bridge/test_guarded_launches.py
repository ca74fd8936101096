"""Bounds checks in PTX. The spy poses as NVIDIA's driver, and has PoCL run the PTX."""
import shlex
import sys

import pytest
from conftest import rules_in
from test_bridge import HERE, SET_UP  # noqa: F401 (a fixture)


@pytest.fixture
def on_gpu(clarify, spy_folder):  # noqa: F811
    def run(code, *options, translator=(sys.executable, HERE / "ptx_to_opencl.py")):
        ptx = clarify.folder / "loaded.ptx"
        return clarify.python(SET_UP + code, "check", "--gpus", "--remarks", *options, OCL_ICD_VENDORS=spy_folder,
                              SPY_MODE="ptx", SPY_PTX=ptx, PYTHONWARNINGS="ignore",
                              SPY_TRANSLATOR=shlex.join(map(str, [*translator, ptx])))
    return run


def printed(done):
    return [line for line in done.stdout.splitlines() if not line.startswith("spy:")]


LAUNCH = """
a, out = buffer(64), buffer(64)
kernel = build('''constant int table[4] = {3, 5, 7, 9};
typedef struct { int first[4]; int second[4]; } Pair;
kernel void k(global int* a, global int* out, local int* given, int n) {
  int i = get_global_id(0), l = get_local_id(0);
  %s
}''').k
kernel(queue, (64,), (16,), a, out, cl.LocalMemory(64), np.int32(%d))
print(*read(out))
print(*read(a))
"""

# Each is valid for the first value of n, and just outside an object for the second.
BODIES = {
    "read past the end": ("out[i] = a[i + n];", 0, 1),
    "read before the start": ("out[i] = a[i - n];", 0, 2),
    "write": ("out[i + n] = 2 * a[i];", 0, 3),
    "far away": ("out[i] = a[i + ((long)n << 40)];", 0, 1),
    "neighbours": ("if (i > 0 && i < 63) out[i] = a[i - 1] + 2 * a[i] + a[i + n] * a[i + 1] - a[i - 1];", 1, 2),
    "loop": ("int sum = 0; for (int j = 0; j < n; ++j) sum += a[j] * j; out[i] = sum;", 64, 65),
    "loop downwards": ("int sum = 0; for (int j = 63; j >= n; j -= 3) sum += a[j]; out[i] = sum;", 0, -3),
    "loop left early": ("int j = 0; for (; j < 1000; ++j) if (a[j] == n || j > 64) break; out[i] = j;", 63, 99),
    "indirect": ("out[i] = a[a[i] + n];", 0, 1),
    "vector": ("if (i < 16) vstore4(vload4(i, a + n), i, out);", 0, 1),
    "either buffer": ("global int* p = i % 2 ? a : out; p[i + n] = 1;", 0, 1),
    "atomic": ("atomic_add(out + i + n, 5);", 0, 1),
    "local argument": ("given[l] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = given[15 - l + n];", 0, 1),
    "local array": ("local int t[16]; t[l + n] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = l ? t[l] : 0;", 0, 1),
    "private array": ("int t[4] = {i, 1, 2, 3}; t[i % 4] += 9; out[i] = t[i % 4 + n];", 0, 1),
    "constant array": ("out[i] = table[i % 4 + n];", 0, 1),
    "member array": ("if (i < 8) out[i] = ((global Pair*)a)[i].first[3 + n];", 0, 1),
}


@pytest.mark.parametrize("case", BODIES)
def test_results_and_reports_are_those_of_the_cpu(clarify, on_gpu, case):
    body, valid, wrong = BODIES[case]
    launches = LAUNCH % (body, valid) + "print('wrong')\n" + LAUNCH.split("''').k")[1] % wrong
    on_cpu = clarify.python(SET_UP + launches, "check", "--checks", "bounds")
    done = on_gpu(launches, "--checks", "bounds")
    assert (printed(done), len(rules_in(done))) == (printed(on_cpu), 1), done.stderr
    assert done.stderr == "remark: 'k' has bounds checks on the GPU\n" + on_cpu.stderr


def test_only_the_launch_that_is_wrong_is_reported(on_gpu):
    done = on_gpu("""
kernel, out = build("kernel void k(global int* out, int n) { out[get_global_id(0) + n] = n; }").k, buffer(8)
for _ in range(50): kernel(queue, (8,), None, out, np.int32(0))
kernel(queue, (8,), None, out, np.int32(2))  # here
for _ in range(50): kernel(queue, (8,), None, out, np.int32(0))
queue.finish()
""")
    line = (SET_UP.count("\n") + 3) + 3
    assert rules_in(done) == ["out-of-bounds"], done.stderr
    assert f"script.py:{line}" in done.stderr and "this happens 2 times" in done.stderr


def test_a_sub_buffer_ends_before_its_parent_and_ids_start_at_the_offset(on_gpu):
    done = on_gpu("""
whole = buffer(128)
kernel = build("kernel void k(global int* out) { out[get_global_id(1) * 4 + get_global_id(0)] = -1; }").k
kernel(queue, (4, 2), (2, 1), whole.get_sub_region(0, 44), global_offset=(0, 1))
print(*read(whole)[:13])
""", "--checks", "bounds")
    assert printed(done) == ["0 1 2 3 -1 -1 -1 -1 -1 -1 -1 11 12"]
    assert rules_in(done) == ["out-of-bounds"] and "work-item (3, 2)" in done.stderr, done.stderr


def test_a_misaligned_access_is_not_made(on_gpu):
    done = on_gpu(LAUNCH % ("if (i == 0) *(global int*)((global char*)out + n) = -1;", 2), "--checks", "bounds")
    assert rules_in(done) == ["misaligned-access"] and printed(done)[0].startswith("0 1 2 "), done.stderr


@pytest.mark.parametrize("body, reason", [
    ('if (i == 99) printf("x");', "it prints"),
    ("event_t e = async_work_group_copy(given, a, 16, 0); wait_group_events(1, &e);", "it makes asynchronous copies"),
])
def test_a_kernel_without_guarded_code_is_checked_on_the_cpu(on_gpu, body, reason):
    done = on_gpu(LAUNCH % (body + "out[i + n] = 1;", 1), "--checks", "bounds")
    assert f"'k' has no bounds checks on the GPU, since {reason}" in done.stderr
    assert rules_in(done) == ["out-of-bounds"]


def test_so_is_one_whose_ptx_the_driver_refuses(on_gpu):
    done = on_gpu(LAUNCH % ("out[i + n] = 1;", 1), "--checks", "bounds", translator=["false"])
    assert "'k' has no bounds checks on the GPU" in done.stderr and rules_in(done) == ["out-of-bounds"]
