"""Buffers that seem to hold another type than the kernel reads, and valid ones that come close."""
import re

LAUNCH = """
import os
random = np.random.default_rng(1)
count = np.arange(64)
def padded(array, size):
    return np.concatenate([array.ravel().view(np.uint8), np.zeros(size - array.nbytes, np.uint8)])
def records(fields, size=64, **options):
    array = np.zeros(size, np.dtype(fields, **options))
    for name in array.dtype.names:
        array[name] = random.uniform(1, 100, array[name].shape)
    return array
def littered(array, start, end):
    array.view(np.uint8).reshape(len(array), -1)[:, start:end] = random.integers(0, 256, (len(array), end - start))
    return array
for number, (type, statement, data) in enumerate({cases!r}):
    os.write(2, b"case %d\\n" % number)
    source = '''typedef struct {{ float3 place; float3 tint; float power; }} Lamp;
        typedef struct {{ uchar tag; int value; }} Item;
        typedef struct {{ float mass; float4 speed; }} Body;
        typedef struct {{ float x, y; }} Point;
        kernel void k%d(global %s* in, global double* out) {{ int i = get_global_id(0); %s; }}'''
    source %= number, type, statement
    contents = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(eval(data)))
    cl.Program(context, source).build().all_kernels()[0](queue, (64,), None, contents, cl.Buffer(context, 0, 4096))
    queue.finish()
"""
TWICE = "out[i] = in[i] * 2"
LAMP = "[('place', 'f4', 3), ('tint', 'f4', 3), ('power', 'f4')]"
ITEM = "[('tag', 'u1'), ('value', 'i4')]"
TYPE, LAYOUT, OVERRUN = "buffer-element-type", "buffer-layout", "out-of-bounds"

WRONG = [
    ("float", TWICE, "count.astype('i4')", TYPE, "32-bit integers"),
    ("float", TWICE, "np.ones(64, 'i4')", TYPE, "denormals 1.4e-45"),
    ("float", "out[i] = sqrt(in[i])", "np.arange(1 << 20, dtype='i4')", TYPE, "32-bit integers"),
    ("float", "local float t[64]; t[i] = in[i]; float x = t[i]; out[i] = x + 1", "count", TYPE, "64-bit integers"),
    ("float4", "out[i] = dot(in[i], in[i])", "random.integers(0, 256, 256, 'i4')", TYPE, "as float4"),
    ("Point", "Point p = in[i]; out[i] = p.x * p.y", "np.arange(128, dtype='i4')", TYPE, "as Point"),
    ("float", TWICE, "count.astype('f8')", TYPE, "hold doubles"),
    ("float", TWICE, "np.ones(64)", TYPE, "hold doubles"),
    ("float", TWICE, "np.full(64, 0.1)", TYPE, "hold doubles"),
    ("float", TWICE, "np.linspace(0, 1, 64)", TYPE, "hold doubles"),
    ("float", "out[i] = in[i] > 0.5f", "random.random(64)", TYPE, "hold doubles"),
    ("double", TWICE, "count", TYPE, "64-bit integers"),
    ("double", TWICE, "np.arange(128, dtype='i4')", TYPE, "32-bit integers"),
    ("double", TWICE, "random.random(128, 'f4')", TYPE, "hold floats"),
    ("double", TWICE, "np.ones(128, 'f4')", TYPE, "hold floats"),
    ("double", TWICE, "count.astype('f4')", OVERRUN, "hold floats"),
    ("int", "out[i] = in[i] + 1", "count.astype('f4')", TYPE, "hold floats"),
    ("int", "out[i] = in[i]", "random.random(64, 'f4')", TYPE, "hold floats"),
    ("int", TWICE, "count", TYPE, "64-bit integers"),
    ("long", "out[i] = in[i] + 1", "count * 0.5", TYPE, "hold doubles"),
    ("float3", "out[i] = in[i].x", "random.random((64, 3), 'f4')", OVERRUN, "vload3"),
    ("uchar3", "out[i] = in[i].x", "np.ones((64, 3), 'u1')", OVERRUN, "elements of 3 bytes"),
    ("float3", "out[i] = in[i].x", "random.random((101, 3), 'f4')", LAYOUT, "elements of 12 bytes"),
    ("float3", "out[i] = in[i].x", "padded(random.random((64, 3), 'f4'), 1024)", LAYOUT, "ends after 64"),
    ("float3", "out[i] = in[i].x", "np.tile(np.float32([1, 2, 3]), 128)", LAYOUT, "repeats"),
    ("Lamp", "out[i] = in[i].power", f"records({LAMP})", OVERRUN, "offset 16: float3 tint"),
    ("Lamp", "out[i] = in[i].power", f"records({LAMP}, 200)", LAYOUT, "elements of 28 bytes"),
    ("Lamp", "out[i] = in[i].power", f"padded(records({LAMP}), 4096)", LAYOUT, "offset 36: 12 bytes of padding"),
    ("Item", "out[i] = in[i].value", f"records({ITEM})", OVERRUN, "offset 1: 3 bytes of padding"),
    ("Item", "out[i] = in[i].value", f"records({ITEM}, 128)", LAYOUT, "elements of 5 bytes"),
    ("Body", "out[i] = in[i].speed.y", "records([('mass', 'f4'), ('speed', 'f4', 4)])", OVERRUN, "of 20 bytes"),
]

RIGHT = [
    *[("float", TWICE, f"({data}).astype('f4')") for data in [
        "count", "count * 1e-30", "count * 1e-40", "random.random(64) * 1e-39", "0.5 ** (count * 3.0)", "count * 0",
        "random.normal(size=999)", "10 ** random.uniform(-30, 30, 64)", "(count * 1j).view('f8')",
        "(random.uniform(1, 4, 64) * 1j).view('f8')", "(count + 0j).view('f8')", "np.eye(8)"]],
    *[("double", TWICE, data) for data in [
        "count * 1.0", "count * 0.1", "count / 3", "random.random(64)", "count * 1e-310", "1.6e9 + count * 1e-3",
        "np.full(64, np.pi)", "random.random(64, 'f4').astype('f8')"]],
    *[("uint", "out[i] = in[i] + 1", f"({data}).astype('u4')") for data in [
        "count", "count % 2", "count * 0 + 10**9", "count * 0 + (1 << 30)", "count * 0 + 0x3f3f3f3f", "count + 10**9",
        "random.integers(0, 1 << 32, 64)", "random.integers(0, 1 << 30, 64)", "count << 24", "(count + 1) % 2",
        "random.integers(65, 73, 256, 'u1').view('u4')"]],
    ("long", "out[i] = in[i] + 1", "random.integers(0, 1 << 62, 64)"),
    ("float", "((global float*)out)[i] = in[i]", "count.astype('i4')"),
    ("float", "out[i] = as_int(in[i]) + (in[i] > 0)", "count.astype('i4')"),
    ("float", "out[i] = ((global int*)in)[i] + in[i]", "count.astype('i4')"),
    ("float", "in[i] = i * 2", "count.astype('i4')"),
    ("uint", "((global uint*)out)[i] = in[i] >> 8 & 255", "count.astype('f4')"),
    ("uint", "out[i] = as_float(in[i])", "count.astype('f4')"),
    ("float2", "out[i] = in[i].x * in[i].y", "np.tile(np.float32([1e-25, 1.5]), 64)"),
    ("uchar", TWICE, "count.astype('f4')"),
    ("int", "out[i] = in[2 * i] + in[2 * i + 1]", "count"),
    ("int2", "out[i] = in[i].x + in[i].y", "count"),
    ("float3", "out[i] = in[i].x * 2", "random.random((64, 4), 'f4')"),
    ("float3", "out[i] = in[i].x * 2", "np.arange(384, dtype='f4')"),
    ("float3", "out[i] = in[i].x * 2", "np.tile(np.float32([1, 2, 3, 1]), 96)"),
    ("float3", "out[i] = in[i].x * 2", "np.tile(np.int32([0, 0, 0, 7]), 96)"),
    ("float3", "out[i] = in[i].x * 2", "padded(np.tile(np.float32([1, 2, 3, 0]), 48), 1024)"),
    ("float3", "out[i] = vload3(i, (global float*)in).x", "random.random((65, 3), 'f4')"),
    ("Item", "out[i] = in[i].value", f"records({ITEM}, align=True)"),
    ("Item", "out[i] = in[i].value", f"littered(records({ITEM}, 65, align=True), 1, 4)"),
    ("Item", "out[i] = in[i].value", f"padded(records({ITEM}, align=True), 515)"),
    ("Item", "out[i] = in[i].tag", "random.integers(0, 256, 640, 'u1')"),
]


def said_of_each(clarify, cases, checks="bounds"):
    done = clarify.python(LAUNCH.format(cases=[case[:3] for case in cases]), "check", "--checks", checks)
    parts = re.split(r"case \d+\n", done.stderr)[1:]
    assert len(parts) == len(cases) and "Traceback" not in done.stderr, done.stderr
    return parts


def test_another_type_gets_one_report(clarify):
    wrong = [(case, text) for case, text in zip(WRONG, said_of_each(clarify, WRONG))
             if re.findall(r"^\w+\[([\w-]+)\]", text, re.M) != [case[3]] or case[4] not in text]
    assert wrong == []


def test_valid_contents_are_left_alone(clarify):
    assert [(case, text) for case, text in zip(RIGHT, said_of_each(clarify, RIGHT)) if text] == []


def test_hints_belong_to_the_check_of_bounds(clarify):
    assert said_of_each(clarify, WRONG[:1], "races") == [""]


def test_unwritten_bytes_and_later_decay_are_not_judged(clarify):
    done = clarify.python("""
        program = cl.Program(context, "kernel void damp(global float* a) { a[get_global_id(0)] *= 0.01f; }").build()
        cells = cl.Buffer(context, 0, 1 << 16)
        cl.enqueue_copy(queue, cells, np.ones(64, np.float32))
        for _ in range(30):
            program.damp(queue, (64,), None, cells)
        queue.finish()
        """, "check")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_pointer_into_an_allocation_is_not_judged_by_the_rest_of_it(clarify):
    done = clarify.python("""
        arena = cl.csvm_empty(context, 4096, np.int32)
        cells = arena[4032:].view(np.float32)
        with cl.SVM(arena).map_rw(queue):
            arena[:] = np.arange(4096)
            cells[:] = 1.5
        source = "kernel void k(global float* a) { a[get_global_id(0)] *= 2; }"
        program = cl.Program(context, source).build("-cl-std=CL3.0")
        program.k(queue, (64,), None, cl.SVM(cells)).wait()
        """, "check", "--checks", "bounds")
    assert (done.returncode, done.stderr) == (0, "")
