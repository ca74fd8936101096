"""The sub-group functions give what a model in Python gives, in every kind of code."""
import json
import re
import sys

import pytest
from conftest import OLDEST_CPU, ROOT

# Each expression is computed by the active work-items of a sub-group. Its model gets the work-item's own lane `i`, the
# size `n` of a whole sub-group, and `x`, which has the value of each active lane. None stands for an undefined result.
MODELS = {
    "sub_group_shuffle(x, (i * 5 + x) % n)": lambda i, n, x: x.get((i * 5 + x[i]) % n),
    "sub_group_shuffle_xor((long)x << 33, 1) >> 33": lambda i, n, x: x.get(i ^ 1),
    "sub_group_shuffle_up((uchar)x, 2)": lambda i, n, x: x.get(i - 2),
    "sub_group_shuffle_down((double)x, x % 3)": lambda i, n, x: x.get(i + x[i] % 3),
    "sub_group_rotate((half)x, -3)": lambda i, n, x: x.get((i - 3) % n),
    "sub_group_clustered_rotate(x, 1, 2)": lambda i, n, x: x.get(i ^ 1),
    "intel_sub_group_shuffle_down((int2)(0, x), (int2)(0, -x), 3).y":
        lambda i, n, x: x.get(i + 3) if i + 3 < n else x.get(i + 3 - n) and -x[i + 3 - n],
    "intel_sub_group_shuffle_up(-x, x, 1)": lambda i, n, x: x.get(i - 1) if i else x.get(n - 1) and -x[n - 1],
    "sub_group_non_uniform_broadcast(x, 1)": lambda i, n, x: x.get(1),
    "sub_group_broadcast_first(x)": lambda i, n, x: x[min(x)],
    "sub_group_elect()": lambda i, n, x: i == min(x),
    "sub_group_non_uniform_any(x > 90)": lambda i, n, x: max(x.values()) > 90,
    "sub_group_non_uniform_all_equal(x < 95)": lambda i, n, x: len({v < 95 for v in x.values()}) == 1,
    "sub_group_ballot_exclusive_scan(sub_group_ballot(x & 1))": lambda i, n, x: sum(x[j] & 1 for j in x if j < i),
    "sub_group_ballot_find_msb(sub_group_ballot(1))": lambda i, n, x: max(x),
    "sub_group_non_uniform_reduce_add((float)x)": lambda i, n, x: sum(x.values()),
    "sub_group_non_uniform_scan_inclusive_max((short)-x)": lambda i, n, x: max(-x[j] for j in x if j <= i),
    "sub_group_non_uniform_scan_exclusive_add(x)": lambda i, n, x: sum(x[j] for j in x if j < i),
    "sub_group_clustered_reduce_min((uint)x, 2)": lambda i, n, x: min(x[j] for j in x if j // 2 == i // 2),
    "sub_group_clustered_reduce_add(x, 4)": lambda i, n, x: sum(x[j] for j in x if j // 4 == i // 4),
}

# Each statement sets `r` to the number of work-items that are active together. Its model gets the value of one
# work-item and those of its whole sub-group.
COUNT = "sub_group_non_uniform_reduce_add(1)"
ACTIVE_SETS = {
    f"if (x & 1) r = {COUNT}; else r = {COUNT};": lambda x, xs: sum(v & 1 == x & 1 for v in xs),
    f"if (x > 70 || (x & 1)) r = {COUNT};": lambda x, xs: (x > 70 or x & 1) and sum(v > 70 or v & 1 for v in xs),
    f"for (int t = 0; t < x % 4; t++) r = {COUNT};": lambda x, xs: x % 4 and sum(v % 4 >= x % 4 for v in xs),
    f"for (int t = 0; t < 3; t++) {{ if (x % 3 != t) continue; r = {COUNT}; }}":
        lambda x, xs: sum(v % 3 == x % 3 for v in xs),
    f"for (;;) if (x % 5 == sub_group_broadcast_first(x % 5)) {{ r = {COUNT}; break; }}":
        lambda x, xs: sum(v % 5 == x % 5 for v in xs),
    f"bool done = 0; do if (x % 5 == sub_group_broadcast_first(x % 5)) r = {COUNT}, done = 1; while (!done);":
        lambda x, xs: sum(v % 5 == x % 5 for v in xs),
    "r = counted(x % 3) + 100 * counted(x % 2);":
        lambda x, xs: sum(v % 3 == x % 3 for v in xs) + 100 * sum(v % 2 == x % 2 for v in xs),
    "for (int t = x; t > 9; t /= 2) r += sub_group_elect(); r = sub_group_reduce_add(1);": lambda x, xs: len(xs),
    f"if (x & 2) return; r = {COUNT};": lambda x, xs: not x & 2 and sum(not v & 2 for v in xs),
}

PROGRAM = """
import json
source, items, group, columns = {source!r}, {items}, {group}, {columns}
values = np.random.default_rng(1).integers(1, 100, items[::-1], np.int32).ravel()
results = np.zeros((values.size, columns), np.int32)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (values, results)]
cl.Program(context, source).build("-cl-std=CL3.0").k(queue, items, group, *buffers)
cl.enqueue_copy(queue, results, buffers[1])
print("results", json.dumps(results.tolist()))
"""

# The words of the command, its variables, and what the kernel starts with. A kernel that prints runs as exact code.
KINDS = {
    "fast": (["run"], {}, ""),
    "one-lane": (["run"], {"CLARIFY_LANES": 1}, ""),
    "sse": (["run"], {"CLARIFY_CPU": OLDEST_CPU}, ""),
    "screening": (["check", "--checks", "bounds,races"], {}, ""),
    "exact": (["check", "--checks", "bounds,races"], {}, 'if (g == 0) printf(" ");'),
    "debuggable": (["debug", "--ex", "continue"], {}, ""),
}


def sub_groups_of(clarify, kind, size, items, group, statements):
    """Runs the statements, and gives for each sub-group the size of a whole one, and each lane's value and results."""
    words, variables, start = KINDS[kind]
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        int counted(int key) {{ for (int t = 0;; t++) if (t == key) return {COUNT}; }}
        {f"__attribute__((intel_reqd_sub_group_size({size})))" if size else ""}
        kernel void k(global const int* values, global int* results) {{
          int g = get_global_linear_id(), x = values[g], i = get_sub_group_local_id(), n = get_max_sub_group_size();
          global int* out = results + g * {len(statements) + 5}; {start}
          *out++ = (get_group_id(0) * 10 + get_group_id(1)) * 100 + get_sub_group_id();
          *out++ = i; *out++ = n; *out++ = get_sub_group_size(); *out++ = x;
        """ + "\n".join(f"{{ int r = 0;\n{text}\n*out++ = r; }}" for text in statements) + "}"
    done = clarify.python(PROGRAM.format(source=source, items=items, group=group, columns=len(statements) + 5),
                          *words, **variables)
    assert "results [" in done.stdout, done.stdout + done.stderr
    sub_groups = {}
    for number, lane, whole, own, *rest in json.loads(re.search(r"results (\[\[.*)", done.stdout)[1]):
        sub_groups.setdefault((number, whole, own), {})[lane] = rest
    for (_, whole, own), lanes in sub_groups.items():
        assert sorted(lanes) == list(range(own)) and whole == (size or whole)
    return [(whole, lanes) for (_, whole, _), lanes in sub_groups.items()]


# Some have a partial sub-group, a smaller last group, or sub-groups that span rows.
SHAPES = [("fast", 0, (100,), (40,)), ("fast", 0, (20,), (10,)), ("fast", 4, (6, 6), (3, 3)),
          ("fast", 8, (21, 4), (16, 2)), ("fast", 32, (8, 8, 2), (8, 8, 2)), ("fast", 64, (150,), (150,)),
          ("one-lane", 0, (20,), (10,)), ("sse", 8, (16,), (16,)), ("screening", 16, (5, 3, 4), (5, 3, 4)),
          ("exact", 32, (20, 4), (10, 4)), ("debuggable", 8, (5, 4), (5, 4))]


@pytest.mark.parametrize("kind, size, items, group", SHAPES)
def test_functions_agree_with_the_model(clarify, kind, size, items, group):
    statements = [f"if (x % 7 != 0) r = {text};" for text in MODELS]
    for whole, lanes in sub_groups_of(clarify, kind, size, items, group, statements):
        active = {lane: value for lane, (value, *_) in lanes.items() if value % 7 != 0}
        for lane in active:
            for (text, model), result in zip(MODELS.items(), lanes[lane][1:]):
                assert model(lane, whole, active) in (result, None), (text, lane, active)


@pytest.mark.parametrize("kind, size, items, group", SHAPES[::3] + SHAPES[-3::2])
def test_active_work_items_are_those_of_the_source(clarify, kind, size, items, group):
    for _, lanes in sub_groups_of(clarify, kind, size, items, group, list(ACTIVE_SETS)):
        values = [value for value, *_ in lanes.values()]
        for value, *results in lanes.values():
            expected = {text: model(value, values) for text, model in ACTIVE_SETS.items()}
            assert dict(zip(ACTIVE_SETS, results)) == expected


def test_sum_is_rounded_alike_in_every_kind_of_code(clarify):
    statements = ["r = as_int(sub_group_reduce_add(1.0f / x));", "r = as_int(sub_group_scan_inclusive_add(1.0f / x));"]
    first, *others = (sub_groups_of(clarify, kind, 32, (50,), (50,), statements) for kind in KINDS)
    assert all(other == first for other in others)


def test_group_that_the_driver_chooses_has_whole_sub_groups(clarify):
    assert [len(lanes) for _, lanes in sub_groups_of(clarify, "fast", 64, (128,), None, [])] == [64, 64]


@pytest.mark.parametrize("owner", ["1", "g + 1"])
def test_lock_in_a_kernel_with_sub_groups_does_not_hang(clarify, owner):
    statement = f"""global int* lock = (global int*)values; *lock = 0; barrier(CLK_GLOBAL_MEM_FENCE);
        int all = sub_group_reduce_add(1); while (atomic_cmpxchg(lock, 0, {owner})); r = all; atomic_xchg(lock, 0);"""
    for _, lanes in sub_groups_of(clarify, "fast", 8, (16,), (16,), [statement]):
        assert {result for _, result in lanes.values()} == {8}


@pytest.mark.parametrize("mode", ["run", "check"])
def test_blocks_of_buffers_and_images(clarify, mode):
    done = clarify.python("""
        source = '''__attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(global uint* a, global uint* b, read_only image2d_t from, write_only image2d_t to) {
          uint4 four = intel_sub_group_block_read4(a + 1 + 32 * get_sub_group_id());
          intel_sub_group_block_write4(b + 32 * get_sub_group_id(), four.wzyx);
          int y = 2 * get_sub_group_id();
          intel_sub_group_block_write2(to, (int2)(8, y), intel_sub_group_block_read2(from, (int2)(-4, y + 1)));
        }'''
        copy = cl.mem_flags.COPY_HOST_PTR
        words, pixels = np.arange(65, dtype=np.uint32), np.arange(32, dtype=np.uint32).reshape(4, 8)
        layout = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT32)
        a, b = (cl.Buffer(context, copy, hostbuf=words) for _ in range(2))
        images = [cl.Image(context, copy, layout, (8, 4), hostbuf=pixels) for _ in range(2)]
        cl.Program(context, source).build().k(queue, (16,), (16,), a, b, *images)
        got, picture = np.empty(64, np.uint32), np.empty_like(pixels)
        cl.enqueue_copy(queue, got, b)
        cl.enqueue_copy(queue, picture, images[1], origin=(0, 0), region=(8, 4))
        assert (got == words[1:].reshape(2, 4, 8)[:, ::-1].ravel()).all()
        pixels[:, 2:] = pixels[[1, 2, 3, 3]][:, [0, 0, 1, 2, 3, 4]]
        assert (picture == pixels).all()
    """, mode)
    assert (done.returncode, done.stderr) == (0, "")


def test_required_size_is_told_and_another_is_refused(clarify):
    done = clarify.python("""
        import ctypes
        def ask(name, *handles, sizes=()):
            answer, length, word = (ctypes.c_size_t * 8)(), ctypes.c_size_t(), ctypes.c_size_t
            given = [word(8 * len(sizes)), (word * 3)(*sizes)] if name == "clGetKernelSubGroupInfo" else []
            call = getattr(ctypes.CDLL("libOpenCL.so.1"), name)
            assert call(*map(word, handles), *given, word(64), answer, ctypes.byref(length)) == 0
            return answer[:length.value // 8]
        source = "__attribute__((intel_reqd_sub_group_size(%d))) kernel void k() {}"
        kernel = cl.Program(context, source % 32).build().k
        handles = kernel.int_ptr, queue.device.int_ptr
        print(ask("clGetDeviceInfo", handles[1], 0x4108), ask("clGetKernelWorkGroupInfo", *handles, 0x4109),
              *(ask("clGetKernelSubGroupInfo", *handles, query, sizes=(10, 7)) for query in (0x410a, 0x2033, 0x2034)))
        cl.Program(context, source % 12).build()
    """)
    assert done.stdout == "[4, 8, 16, 32, 64] [0] [32] [32] [3]\n", done.stderr
    assert "requires sub-groups of 12 work-items, but the device has only these sizes: 4, 8, 16, 32, 64" in done.stderr


@pytest.mark.parametrize("words, options", [
    (["run"], ["--size", 32, "--row", 5]),
    (["check"], ["--first", 100, "--prints"]),
    (["run", "--as", "nvidia-h100"], ["--first", 90, "--size", 32, "--warps"]),
    (["run", "--as", "nvidia-h100"], ["--size", 32, "--warps", "--row", 8]),
])
def test_random_control_flow(clarify, words, options):
    done = clarify(*words, "--", sys.executable, ROOT / "tests/random_kernels/divergence.py", "--seeds", 15, *options)
    assert (done.returncode, done.stderr) == (0, "") and "15 of 15" in done.stdout, done.stdout
