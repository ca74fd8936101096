"""Code that is specialised for a launch's buffers, divisors or groups gives what NumPy gives, also on later launches
that differ."""
import pytest
from conftest import OLDEST_CPU

WAYS = [{}, {"CLARIFY_RIVAL": 1}, {"CLARIFY_LANES": 4, "CLARIFY_CPU": OLDEST_CPU}, {"CLARIFY_LANES": 32}]
HELPERS = """
rng = np.random.default_rng(1)
def buffer(array): return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
def read(memory, like):
    result = np.empty_like(like)
    cl.enqueue_copy(queue, result, memory)
    return result
def kernel(source): return cl.Program(context, source).build().all_kernels()[0]
"""

ROWS = """
for name, kind in ("uint", np.uint32), ("ulong", np.uint64), ("float", np.float32), ("double", np.float64):
    head = f"kernel void k(global const {name}* in, global {name}* rows, global {name}* sums, int n) {{"
    head += "int i = get_global_id(0); if (i >= 70) return;"
    dot = kernel(head + "for (int k = 0; k < n; ++k) sums[i] += in[i * n + k] * rows[k]; }")
    scan = kernel(head + "for (int k = 1; k < n; ++k) rows[i * n + k] += rows[i * n + k - 1] + in[i * n + k]; }")
    shift = kernel(head + "for (int k = n - 1; k > 0; --k) rows[i * n + k] += rows[i * n + k - 1] * in[i * n + k]; }")
    for n in 1, 3, 16, 17, 67:
        a, b = rng.integers(0, 9, (2, 70, n)).astype(kind)
        scanned, shifted, sums = b.copy(), b.copy(), np.ones(70, kind)
        scanned[:, 1:] += a[:, 1:]
        shifted[:, 1:] += b[:, :-1] * a[:, 1:]
        for run, rows, totals in (dot, b, 1 + a @ b[0]), (scan, scanned.cumsum(1), sums), (shift, shifted, sums):
            memories = [buffer(a), buffer(b), buffer(sums)]
            run(queue, (128,), (64,), *memories, np.int32(n))
            assert (read(memories[1], b) == rows).all() and (read(memories[2], sums) == totals).all(), (name, n)
"""

# Loads move up and stores move down as they are merged. Each loop has a load of what an iteration nearby stores.
ROWS_THAT_FEED_EACH_OTHER = """
bodies = ["c[j + 1] = b[j]; a[j] += c[j]", "c[j + 2] = b[j]; a[j] += c[j]", "a[j] = b[j // 2]; c[j] += a[j + 1]"]
for _ in range(5):
    place = lambda: f"{rng.choice(list('abc'))}[j + {rng.integers(4)}]"
    bodies.append("; ".join(f"{place()} {rng.choice(['=', '+='])} {place()}" for _ in range(3)))
for body in bodies:
    for loop, order in ("j = 0; j < n; ++j", range(45)), ("j = n - 1; j >= 0; --j", range(44, -1, -1)):
        run = kernel("kernel void k(global uint* a, global uint* b, global uint* c, int n, int pitch) {"
                     f"int row = get_global_id(0) * pitch; for (int {loop}) {{"
                     + body.replace("//", "/").replace("[", "[row + ") + "; } }")
        rows = rng.integers(0, 1000, (3, 64, 128)).astype(np.uint32)
        memories = [buffer(part) for part in rows]
        run(queue, (64,), (32,), *memories, np.int32(45), np.int32(128))
        a, b, c = rows.transpose(0, 2, 1)
        for j in order: exec(body)
        assert all((read(memory, part) == part).all() for memory, part in zip(memories, rows)), (body, loop)
"""

OVERLAPPING_BUFFERS = """
add = kernel('''kernel void k(global const int* in, global int* out, int from, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; ++k) out[i] += in[from + i]; }''')
ones = np.ones(128, np.int32)
for way, first, expected in ("apart", 0, 6), ("same", 0, 32), ("part", 64, 32), ("beside", 0, 6), ("host", 0, 32):
    source, host = buffer(ones), ones.copy()
    target = {"apart": buffer(ones), "same": source}.get(way) or source.get_sub_region(256, 256)
    if way == "beside": source = source.get_sub_region(0, 256)
    if way == "host": source, target = (cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host) for _ in range(2))
    add(queue, (64,), None, source, target, np.int32(first), np.int32(5))
    assert (read(target, ones[:64]) == expected).all(), way
"""

TEAMS = """
source = '''kernel void k(global const int* in, global int* out, int team, char sign) {
    int id = get_global_id(0), sum = 0;
    for (int k = 0; k < in[id / team]; ++k) sum += in[id % team + k] + (id & 16) + (id >> 5) / sign;
    out[id - get_global_offset(0)] = sum; }'''
table = rng.integers(0, 5, 600).astype(np.int32)
for launches in [(32, 0, 64), (32, 5, 64), (16, 0, 64), (7, 0, 64)], [(64, 0, 48)], [(16, 8, 64), (16, 0, 64)]:
    run = kernel(source)
    for team, offset, group in launches:
        ids = range(offset, offset + 192)
        expected = [sum(table[i % team + k] + (i & 16) - (i >> 5) // 2 for k in range(table[i // team])) for i in ids]
        out = buffer(table[:192])
        run(queue, (192,), (group,), buffer(table), out, np.int32(team), np.int8(-2), global_offset=(offset,))
        assert list(read(out, table[:192])) == expected, (team, offset, group)
"""

LONE_ITEMS = """
run = kernel('''kernel void k(global const int* in, global int* out, local int* copy, int n) {
    local int own[5], count;
    int group = get_group_id(0);
    event_t copied = async_work_group_copy(copy, in + group, n, 0);
    for (int i = get_local_id(0); i < 5; i += get_local_size(0)) own[i] = group * i;
    count = get_num_groups(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    wait_group_events(1, &copied);
    atomic_inc(&count);
    out[get_global_id(0)] = own[in[group]] + (n ? copy[n - 1] : 0) + count; }''')
table = rng.integers(0, 5, 9000).astype(np.int32)
for items, n in (1024, 3), (1024, 0), (1024, 300), (37, 3), (64, 5000):
    out = buffer(table[:items])
    run(queue, (items,), (1,), buffer(table), out, cl.LocalMemory(4 * n + 4), np.int32(n))
    expected = np.arange(items) * table[:items] + (table[n - 1:][:items] if n else 0) + items + 1
    assert (read(out, table[:items]) == expected).all(), (items, n)
"""

BUTTERFLIES = """
run = kernel('''kernel void k(global float* data, int gap, int start) {
    local float cells[256];
    int me = get_local_id(0);
    cells[start + me] = data[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[me] = cells[start + (me ^ gap)] + 1000 * cells[start + (me ^ 3)]; }''')
ids = np.arange(128)
for gap, start in (1, 0), (8, 0), (21, 32), (64, 0), (2, 5):
    data = buffer(ids.astype(np.float32))
    run(queue, (128,), (128,), data, np.int32(gap), np.int32(start))
    assert (read(data, ids.astype(np.float32)) == (ids ^ gap) + 1000 * (ids ^ 3)).all(), (gap, start)
"""

BYTES = """
run = kernel('''kernel void k(global const uchar* u, global const char* s, global int* out) {
    int i = get_global_id(0), a = u[i], b = u[i + 1], c = s[i], slope = a - 2 * b + 3 * c;
    out[3 * i] = min(abs(slope) + abs(a - c), 700u) + (slope >> 2) + (int)max((uint)slope, (uint)b);
    out[3 * i + 1] = (a + b + 2) * 129 + (a << 7) - c * c;
    out[3 * i + 2] = ((uint)slope >> 3) + ((a * 128 + b) >> 1 ^ c); }''')
u, s = rng.choice([0, 1, 127, 128, 254, 255], (2, 1025)).astype(np.uint8)
a, b, c = u[:-1].astype(np.int32), u[1:].astype(np.int32), s[:-1].view(np.int8).astype(np.int32)
slope = a - 2 * b + 3 * c
expected = np.stack([np.minimum(abs(slope) + abs(a - c), 700) + (slope >> 2)
                     + np.where(slope < 0, slope, np.maximum(slope, b)),
                     (a + b + 2) * 129 + (a << 7) - c * c,
                     (slope.view(np.uint32) >> 3).view(np.int32) + (a * 128 + b >> 1 ^ c)], 1).astype(np.int32)
out = buffer(expected * 0)
run(queue, (1024,), None, buffer(u), buffer(s), out)
assert (read(out, expected) == expected).all()
"""


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize("name", ["ROWS", "ROWS_THAT_FEED_EACH_OTHER", "OVERLAPPING_BUFFERS", "TEAMS", "LONE_ITEMS",
                                  "BUTTERFLIES", "BYTES"])
def test_results(clarify, name, way):
    done = clarify.python(HELPERS + globals()[name], **way)
    assert (done.returncode, done.stderr) == (0, "")


def test_groups_that_wait_for_earlier_ones_end_on_every_launch(clarify):
    done = clarify.python(HELPERS + """
chain = kernel('''kernel void k(volatile global int* turn) {
    while (atomic_add(turn, 0) != get_group_id(0));
    atomic_inc(turn); }''')
for _ in range(50):
    turn = buffer(np.zeros(1, np.int32))
    chain(queue, (99,), (1,), turn)
    assert read(turn, np.zeros(1, np.int32))[0] == 99""", "run", "--timeout", "100")
    assert (done.returncode, done.stderr) == (0, "")


def test_launch_that_is_far_longer_than_the_last_runs_every_item_once(clarify):
    done = clarify.python(HELPERS + """
run = kernel('''kernel void k(global uint* data, int n) {
    uint x = data[get_global_id(0)];
    for (int i = 0; i < n; ++i) x = x * 3 + 1;
    data[get_global_id(0)] = x; }''')
data, expected = buffer(np.zeros(1024, np.uint32)), 0
for n in [1] * 30 + [20000] + [1] * 30 + [20000]:
    run(queue, (1024,), None, data, np.int32(n))
    expected = (expected * 3**n + (3**n - 1) // 2) % 2**32
assert (read(data, np.zeros(1024, np.uint32)) == expected).all()""")
    assert (done.returncode, done.stderr) == (0, "")
