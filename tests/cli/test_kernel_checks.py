"""Each kind of check inside kernels: several forms of the mistake, and valid kernels that come close to it."""
import subprocess
import sys

import pytest
from conftest import PYOPENCL_PROLOGUE, rules_in

# `a` holds 0, 1, 2 and so on as integers, and `f` the same as floats. Nothing has written `fresh`.
LAUNCH = """
def filled(values, flags=0):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | flags, hostbuf=values)

def image(kind, pixels=None):
    layout = cl.ImageFormat(cl.channel_order.RGBA, kind)
    return cl.Image(context, cl.mem_flags.COPY_HOST_PTR if pixels is not None else 0, layout, (16, 8), hostbuf=pixels)

for text in {texts!r}:
    source = '''kernel void k(global int* a, global float* f, global int* fresh, global int* out, local int* l,
        read_only image2d_t reals, read_only image2d_t bytes, read_only image2d_t blank, write_only image2d_t target) {{
        int g = get_global_id(0), i = get_local_id(0); int2 xy = (int2)(g % 16, g / 16);\\n''' + text + "}}"
    ones = np.ones(512, np.float32)
    arguments = [filled(np.arange(128, dtype=np.int32)), filled(np.arange(128, dtype=np.float32)),
                 cl.Buffer(context, 0, 512), filled(np.zeros(128, np.int32), cl.mem_flags.WRITE_ONLY),
                 cl.LocalMemory(256),
                 image(cl.channel_type.FLOAT, ones), image(cl.channel_type.UNSIGNED_INT8, ones),
                 image(cl.channel_type.FLOAT), image(cl.channel_type.FLOAT)]
    cl.Program(context, source).build("-w -cl-std=CL3.0 {options}").k(queue, (128,), (64,), *arguments)
    queue.finish()
"""
LOCAL = "barrier(CLK_LOCAL_MEM_FENCE);"
FLAG = "global atomic_int* flag = (global atomic_int*)a;"
COPY = "event_t e = async_work_group_copy(l, a, 64, 0);"
NEAREST = "const sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;"
LINEAR = "const sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;"
WAIT = "wait_group_events(1, &e);"
RECORD = "typedef struct { int keys[4]; int count; } R;"


def handover(release, acquire, scope):
    """The first group passes a value to the second through a flag."""
    return f"""{FLAG} if (g == 0) {{ fresh[0] = 5; atomic_store_explicit(flag, 1, memory_order_{release}, {scope}); }}
        if (g == 64) {{ while (!atomic_load_explicit(flag, memory_order_{acquire}, {scope})); out[0] = fresh[0]; }}"""


def double_buffered(half):
    """One half of `l` is filled while the other is read."""
    return f"""event_t e = async_work_group_copy(l, a, 32, 0); int sum = 0;
        for (int n = 0; n < 3; n++) {{ {LOCAL} event_t next = async_work_group_copy(l + 32 * (n % 2 ^ 1), a + n, 32, 0);
            {WAIT} sum += l[32 * ({half}) + i / 2]; e = next; }}
        {WAIT} out[g] = sum;"""


WRONG = {
    "f[g] = sqrt(f[g] - 3) * 2 + 1;": ("nan-or-infinity", "sqrt(-3)"),
    "f[g] = 1 / f[g];": ("nan-or-infinity", "1 / 0"),
    "f[g] = exp(f[g]) - 1;": ("nan-or-infinity", "exp(89)"),
    f"l[i] = as_int(log(f[g])); {LOCAL} f[g] = as_float(l[63 - i]);": ("nan-or-infinity", "log(0)"),
    "float4 v = (float4)(1, 2, f[g], 4); f[g] = (1 / v).z;": ("nan-or-infinity", "1 / 0"),
    "write_imagef(target, xy, (float4)(0 / f[g]));": ("nan-or-infinity", "0 / 0"),
    "out[g] = a[g] * 0x2000000;": ("signed-overflow", "64 * 33554432"),
    "if (a[g] + INT_MAX > 0) out[g] = 1;": ("signed-overflow", "decides this branch"),
    "int sum = 0; for (int n = 0; n < 128; n++) sum += a[n] << 20; out[g] = sum;": ("signed-overflow", " + "),
    "out[g] = (int)(f[g] * 1e8f);": ("conversion-out-of-range", "convert_int_sat"),
    "out[g] = convert_uchar(f[g] * 3);": ("conversion-out-of-range", "258"),
    "out[g] = (uint)(f[g] - 2);": ("conversion-out-of-range", "-2"),
    "out[g] = mul24(a[g] << 20, 3);": ("operand-too-wide", "mul24(8388608, 3)"),
    "out[g] = mad24((uint)g << 20, 1u, 1u);": ("operand-too-wide", "16777216"),
    "f[g] = read_imagef(bytes, xy).x;": ("wrong-image-function", "use read_imageui"),
    "out[g] = read_imagei(reals, xy).x;": ("wrong-image-function", "use read_imagef"),
    "write_imageui(target, xy, 1);": ("wrong-image-function", "use write_imagef"),
    f"{LINEAR} f[g] = read_imagef(reals, s, xy).x;": ("wrong-sampler", "integer coordinates"),
    f"{LINEAR} out[g] = read_imageui(bytes, s, convert_float2(xy)).x;": ("wrong-sampler", "integer pixels"),
    "write_imagef(target, xy + 1, 1.0f);": ("out-of-bounds", "outside image 'target'"),
    "write_imagef(target, xy / 2, (float4)g);": ("data-race", "writes pixel (0, 0)"),
    "f[g] = read_imagef(blank, xy).x + 1;": ("uninitialised-value", "image 'blank'"),
    handover("relaxed", "relaxed", "memory_scope_device"): ("data-race", "between groups"),
    handover("release", "acquire", "memory_scope_work_group"): ("data-race", "memory_scope_device"),
    "atomic_inc(a); mem_fence(CLK_LOCAL_MEM_FENCE); l[i] = g; out[g] = l[i ^ 1];": ("data-race", "local argument 'l'"),
    "l[i] = sub_group_reduce_add(g); out[g] = l[i ^ 1];": ("data-race", "local argument 'l'"),
    f"{COPY} out[g] = l[i]; wait_group_events(1, &e);": ("data-race", "call wait_group_events"),
    "l[i] = g; event_t e = async_work_group_copy(fresh + g - i, l, 64, 0); wait_group_events(1, &e);":
        ("data-race", "barrier before"),
    "int x = a[0]; if (g == 127) a[0] = x + 1;": ("data-race", "global argument 'a'"),
    COPY: ("copy-not-awaited", "wait_group_events"),
    f"if (i < 32) {{ {COPY} wait_group_events(1, &e); }}": ("divergent-barrier", "async_work_group_copy"),
    "event_t e = async_work_group_copy(l + i, a + i, 1, 0); wait_group_events(1, &e);": ("divergent-barrier", "differ"),
    "if (i & 1) out[g] = sub_group_reduce_add(g);": ("divergent-barrier", "sub_group_reduce_add"),
    "atomic_inc(fresh + g % 4);": ("uninitialised-value", "this atomic operation starts from it"),
    f"local int tile[8][9]; tile[i / 8][i % 8] = g; {LOCAL} out[g] = tile[i % 8][i / 8 + 1] + 1;":
        ("uninitialised-value", "local variable 'tile'"),
    f"l[i] = 0; {LOCAL} atomic_inc(l + i % 4); out[g] = l[0];": ("data-race", "local argument 'l'"),
    "out[g] = 1; if (g == 99) out[3] = 2;": ("data-race", "global argument 'out'"),
    "atomic_max(l, g);": ("uninitialised-value", "local argument 'l'"),
    "int4 v; v.xyw = g; int4 w = v + 1; out[g] = w.x + w.z;": ("uninitialised-value", "the component .z"),
    "struct { int n, m; } s; s.n = g; out[g] = s.n + s.m;": ("uninitialised-value", "variable 's'"),
    "int x; x = (x & ~15) | (g & 15); if (x & 16) out[g] = 1;": ("uninitialised-value", "variable 'x'"),
    f"{RECORD} if (g < 4) ((global R*)a)[g].keys[g + 1] = 0;": ("index-leaves-member", "the array 'keys'"),
    f"{RECORD} R r = {{{{1, 2, 3, 4}}, 5}}; out[g] = r.keys[g % 5];": ("index-leaves-member", "uses index 4"),
    "for (int n = 0; n < 9; n++) a[g / 2] += n;": ("data-race", "global argument 'a'"),
    "int at = g / 127 + g; for (int n = 0; n < 9; n++) if (n == g % 9 + 1) a[at] *= 2;": ("out-of-bounds", "index 128"),
    f"l[i] = 0; for (int n = 0; n < 3; n++) {{ {LOCAL} l[i] += 1; if (n == 2) out[g] = l[i ^ 1]; }}":
        ("data-race", "local argument 'l'"),
    "for (int m = 0; m < 2; m++) for (int n = 0; n < 3; n++) a[g + g / 127 * m] += n;": ("out-of-bounds", "index 128"),
    "out[g] = 255 * (f[g] / f[g]);": ("conversion-out-of-range", "nan"),
    "out[g] = (INT_MIN + a[g]) / (a[g] - 1 | 1);": ("signed-overflow", "-2147483648 / -1"),
    "out[g] = a[g] + INT_MAX > 0 ? g : 1;": ("signed-overflow", "decides this branch"),
    "atomic_xchg(f + g, 1 / f[g]);": ("nan-or-infinity", "1 / 0"),
    "vstore_half(f[g] * 1000, g, (global half*)out);": ("nan-or-infinity", "(half)66000"),
    f"((local float*)l)[i] = 1 / f[g]; {LOCAL} event_t e = async_work_group_copy(out + g - i, l, 64, 0); {WAIT}":
        ("nan-or-infinity", "1 / 0"),
    f"{COPY} {LOCAL} out[g] = l[0]; {WAIT}": ("data-race", "call wait_group_events"),
    f"{COPY} {WAIT} out[g] = l[5]; e = async_work_group_copy(l, a + 1, 64, 0); {WAIT}":
        ("data-race", "put a barrier before it"),
    f"{COPY} event_t d = async_work_group_copy(l + 63, a, 1, 0); {WAIT} wait_group_events(1, &d);":
        ("data-race", "a copy writes"),
    double_buffered("n % 2 ^ 1"): ("data-race", "call wait_group_events"),
    f"l[i] = g; {LOCAL} event_t e = async_work_group_copy(out + g - i, l, 64, 0); l[i] = 0; {WAIT}":
        ("data-race", "a copy reads"),
    f"event_t e = async_work_group_copy(l, a, 128, 0); {WAIT}": ("out-of-bounds", "in elements, and not in bytes"),
    f"event_t e = async_work_group_strided_copy(l, a, 64, 3, 0); {WAIT}": ("out-of-bounds", "argument 'a'"),
    f"event_t e = async_work_group_copy(l, a, 60, 0); {WAIT} out[g] = l[i] + 1;":
        ("uninitialised-value", "argument 'l'"),
    f"event_t e = async_work_group_copy(l, fresh, 64, 0); {WAIT} out[g] = l[i] + 1;":
        ("uninitialised-value", "'fresh'"),
    "if (g == 0) *a = 0; atomic_inc(a);": ("data-race", "atomically"),
    "int v = fresh[g]; out[g] = v > 1 ? 2 * g : 0;": ("uninitialised-value", "'fresh'"),
    "out[g] += 1;": ("read-of-write-only", "CL_MEM_READ_WRITE"),
}

RIGHT = [
    "float r = 1 / f[g]; f[g] = isfinite(r) ? r : 0;",
    "f[g] = fmin(1 / f[g], 9.0f) + exp(-1 / f[g]);",
    "f[g] = g & 1 ? NAN : INFINITY;",
    "float best = INFINITY; for (int n = 0; n < g; n++) best = fmin(best, (float)a[n]); f[g] = best + 1;",
    "out[g] = (uint)a[g] * 2654435761u;",
    "int big = a[g] * 0x2000000; out[g] = g < 64 ? big : 0;",
    "out[g] = convert_int_sat(f[g] * 1e8f) / 2 + (uchar)(f[g] * 2) + (uint)(-f[g] / 200);",
    "out[g] = mul24(a[g] << 16, -3);",
    f"{NEAREST} write_imagef(target, xy, read_imagef(reals, s, xy - 1) + convert_float4(read_imageui(bytes, s, xy)));",
    f"{LINEAR} f[g] = read_imagef(reals, s, convert_float2(xy)).x;",
    "write_imagef(target, xy / 2, 1.0f);",
    handover("release", "acquire", "memory_scope_device"),
    "l[i] = g; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[g] = l[i ^ 1];",
    f"{COPY} out[g] = a[g]; wait_group_events(1, &e); out[g] = l[63 - i];",
    "int old = a[0], seen; do { seen = old; old = atomic_cmpxchg(a, seen, seen + g); } while (old != seen);",
    f"if (i == 0) l[0] = g; {LOCAL} out[g] = work_group_broadcast(l[i], 0) + 1;",
    "int x; x = (x & ~15) | (g & 15); if (x & 8) out[g] = 1;",
    f"l[0] = 3; {LOCAL} atomic_inc(l); a[5] = 9;",
    f"local int tile[8][9]; tile[i / 8][i % 8] = g; {LOCAL} out[g] = tile[i % 8][i / 8] + 1;",
    f"l[i] = 0; {LOCAL} atomic_inc(l + i % 4); {LOCAL} out[g] = l[0];",
    "out[g] = 1; if (a[g] & 1) out[g] = 2;",
    double_buffered("n % 2"),
    f"{COPY} {WAIT} l[i] *= 2; {LOCAL} e = async_work_group_strided_copy(out + g / 64, l, 64, 2, 0); {WAIT}",
    "int v = fresh[g]; v = v > 1 && v < 9 ? v : v < 0 ? -v : 0; out[g] = a[g] < 0 ? v : 1;",
    "uint x; x = bitselect(x, (uint)g, 0xffffu); out[g] = rotate(x, 16u) >> 16;",
    "uint x; for (int n = 0; n < 4; n++) x = x * 256 + n; out[g] = x / 3;",
    "f[g] = g ? log(f[g]) : log(0.0f);",
    """atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        if (atomic_inc(a) == 127) *a = 0;""",
    "fresh[g] = 0; for (int n = 0; n < g; n++) if (n % 3 == g % 3) fresh[g] += a[n];",
    "atomic_xchg(fresh + g, 0); atomic_inc(fresh + g);",
    f"{RECORD} if (g < 4) for (global int* p = ((global R*)a)[g].keys; p != ((global R*)a)[g].keys + 4; p++) *p = 0;",
]


def check(clarify, texts, *words, options="", **variables):
    return clarify.python(LAUNCH.format(texts=texts, options=options), "check", *words, **variables)


@pytest.mark.parametrize("text", WRONG)
def test_mistake_gives_one_report_with_its_cause(clarify, text):
    rule, cause = WRONG[text]
    done = check(clarify, [text])
    assert rules_in(done) == [rule] and cause in done.stderr, done.stderr
    assert done.returncode == done.stderr.startswith("error")


@pytest.mark.parametrize("text", RIGHT)
def test_valid_kernel_is_silent(clarify, text):
    done = check(clarify, [text])
    assert (done.returncode, done.stderr) == (0, "")


def test_nan_under_fast_math_counts_even_if_it_is_tested(clarify):
    texts = ["float r = sqrt(f[g] - 3); f[g] = isnan(r) ? 0 : r;"]
    assert rules_in(check(clarify, texts, options="-cl-fast-relaxed-math")) == ["nan-under-fast-math"]
    assert rules_in(check(clarify, texts)) == []


@pytest.mark.parametrize("use", ["isnan(x) ? 0 : x", "x != x ? 0 : x", "x * 2"])
def test_nan_from_memory_counts_under_fast_math(clarify, use):
    texts = [f"float x = as_float(g == 9 ? a[g] | 0x7fc00000 : 0); f[g] = {use};"]
    assert rules_in(check(clarify, texts, options="-cl-finite-math-only")) == ["nan-under-fast-math"]
    assert rules_in(check(clarify, texts)) == []


@pytest.mark.parametrize("flags, rules", [("CLK_IMAGE_MEM_FENCE", []), ("CLK_LOCAL_MEM_FENCE", ["data-race"])])
def test_an_image_fence_orders_an_image(clarify, flags, rules):
    done = clarify.python(f"""
        layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        image = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, layout, (8, 1), hostbuf=np.arange(32, dtype=np.float32))
        cl.Program(context, '''kernel void flip(read_write image2d_t row) {{
            int x = get_global_id(0);
            float4 pixel = read_imagef(row, (int2)(7 - x, 0));
            work_group_barrier({flags});
            write_imagef(row, (int2)(x, 0), pixel);
        }}''').build("-cl-std=CL3.0").flip(queue, (8,), (8,), image).wait()""", "check")
    assert rules_in(done) == rules, done.stderr


@pytest.mark.parametrize("other, rules", [("g", []), ("g ^ 4", ["data-race"]), ("0", ["data-race"])])
def test_bytes_of_a_large_buffer_are_checked_for_races(clarify, other, rules):
    done = clarify.python(f"""
        a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(1 << 17, dtype=np.int32))
        source = "kernel void k(global uchar* a) {{ int g = get_global_id(0); a[g] = ~a[{other}]; }}"
        cl.Program(context, source).build().k(queue, (1 << 19,), None, a).wait()""", "check")
    assert rules_in(done) == rules, done.stderr


def test_results_of_an_unwritten_buffer_cause_no_more_reports(clarify):
    done = clarify.python("""
        first, second, third = (cl.Buffer(context, 0, 256) for _ in range(3))
        program = cl.Program(context, '''
            kernel void clear(global int* from, global int* to) { int g = get_global_id(0); to[g] = from[g] == 1; }
            kernel void divide(global int* from, global int* to) { int g = get_global_id(0); to[g] = 7 / from[g]; }
            ''').build()
        program.clear(queue, (64,), None, first, second)
        program.divide(queue, (64,), None, second, third).wait()""", "check")
    assert rules_in(done) == ["uninitialised-value"], done.stderr


@pytest.mark.parametrize("family, rules", [("bounds", ["out-of-bounds"]), ("races", ["data-race"]),
                                           ("uninitialised", ["uninitialised-value"]),
                                           ("numbers", ["signed-overflow"])])
def test_a_family_of_checks_finds_only_its_own(clarify, family, rules):
    texts = ["out[g + 1] = 0;", "out[i] = g;", "out[g] = fresh[g] + 1;", "out[g] = a[g] * 0x2000000;"]
    assert rules_in(check(clarify, texts, "--checks", family)) == rules


def test_reports_and_results_do_not_depend_on_the_threads(clarify):
    code = """
        n = 1 << 18
        values = np.arange(n, dtype=np.int32)
        a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in range(2))
        program = cl.Program(context, '''
            kernel void far(global int* a, global int* b) { int g = get_global_id(0); a[g] += b[g % 5000 ? g : 2 * g]; }
            kernel void chain(global int* a, global int* b) { int g = get_global_id(0); b[g] += b[g / 2] & 7; }
            kernel void wide(global int* a, global int* b) { int g = get_global_id(0); a[g] += g * 9000 / 4; }
            ''').build()
        for kernel in program.all_kernels():
            kernel(queue, (n,), None, a, b)
        for buffer in (a, b):
            cl.enqueue_copy(queue, values, buffer)
            print(values.sum())"""
    runs = [clarify.python(code, "check", CLARIFY_THREADS=threads) for threads in (1, 2, 7)]
    assert sorted(rules_in(runs[0])) == ["data-race", "out-of-bounds", "signed-overflow"], runs[0].stderr
    assert len({(done.stdout, done.stderr) for done in runs}) == 1


def test_a_launch_that_is_looked_into_takes_effect_once(clarify):
    done = clarify.python("""
        values = np.zeros(1 << 16, np.int32)
        a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        cl.Program(context, '''kernel void k(global int* a) {
            int g = get_global_id(0);
            if (g == 7) printf("once ");
            atomic_inc(a);
            a[g + 1] += 1;
        }''').build().k(queue, values.shape, (64,), a)
        cl.enqueue_copy(queue, values, a)
        print(values[0], set(values[1:].tolist()))""", "check")
    assert (rules_in(done), done.stdout) == (["out-of-bounds"], "once 65536 {1}\n")


@pytest.mark.parametrize("copy, origin, carrier", [
    ("program.move(queue, (64,), None, first, second)", "global argument 'from' of kernel 'move'", "kernel 'move'"),
    ("cl.enqueue_copy(queue, second, first)", "the source of clEnqueueCopyBuffer", "script.py:8"),
])
def test_an_unwritten_buffer_is_blamed_through_copies(clarify, copy, origin, carrier):
    done = clarify.python(f"""
        first, second = cl.Buffer(context, 0, 256), cl.Buffer(context, 0, 256)
        program = cl.Program(context, '''
            kernel void move(global int* from, global int* to) {{ to[get_global_id(0)] = from[get_global_id(0)]; }}
            kernel void use(global int* cells) {{ cells[get_global_id(0)] *= 3; }}''').build()
        {copy}
        for _ in range(3):
            program.use(queue, (64,), None, second)
        queue.finish()""", "check")
    assert rules_in(done) == ["uninitialised-value"], done.stderr
    assert f"value from {origin}" in done.stderr and f"{carrier} copied the value" in done.stderr


@pytest.mark.parametrize("then, rules", [
    ("pass", []),
    ("cl.enqueue_copy(queue, np.empty(64, np.int32), cells)", ["uninitialised-value"]),
    ("cells.map_ro(queue).release()", ["uninitialised-value"]),
    ("program.bump(queue, (64,), None, cells)", ["uninitialised-value"]),
])
def test_an_update_of_unwritten_svm_counts_once_it_is_read(clarify, then, rules):
    done = clarify.python(f"""
        cells = cl.SVM(cl.csvm_empty(context, 64, np.int32))
        program = cl.Program(context, "kernel void bump(global int* cells) {{ cells[get_global_id(0)]++; }}").build()
        program.bump(queue, (64,), None, cells)
        {then}
        queue.finish()""", "check")
    assert rules_in(done) == rules, done.stderr


def test_later_launches_do_not_repeat_a_cause(clarify):
    done = clarify.python("""
        cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(64, dtype=np.float32))
        program = cl.Program(context, '''
            kernel void swap(global float* cells, int by) { int g = get_global_id(0); cells[g] = cells[(g + by) % 64]; }
            kernel void invert(global float* cells) { cells[get_global_id(0)] /= 1e-44f; }
            kernel void cancel(global float* cells) { cells[get_global_id(0)] *= 0.0f; }''').build()
        program.swap(queue, (64,), None, cells, np.int32(1))
        program.swap(queue, (64,), None, cells, np.int32(63))
        program.invert(queue, (64,), None, cells)
        program.cancel(queue, (64,), None, cells)
        queue.finish()""", "check")
    assert rules_in(done) == ["data-race", "nan-or-infinity", "data-race"], done.stderr
    assert done.stderr.count("launched by") == 2 and "times in all" in done.stderr


def test_a_warning_in_many_kernels_is_shown_thrice_and_then_listed(clarify, tmp_path):
    report = tmp_path / "report.jsonl"
    done = check(clarify, [f"f[g] = {n} / f[g];" for n in range(1, 21)], "--report", report)
    assert done.stderr.count("launched by") == 3 and "also applies to 17 more places" in done.stderr
    assert len(done.stderr.splitlines()) < 75 and len(report.read_text().splitlines()) == 20


@pytest.mark.parametrize("race", ["*last = g;", "local int l; l = g;", "if (g > 3000000) *last = g;"])
def test_a_long_launch_with_a_race_is_described_in_part_and_runs_in_full(clarify, race):
    done = clarify.python(f"""
        values = np.zeros(1 << 22, np.int32)
        a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        source = "kernel void k(global int* a, global int* last) {{ int g = get_global_id(0); a[g]++; {race} }}"
        cl.Program(context, source).build().k(queue, values.shape, None, a, cl.Buffer(context, 0, 4))
        cl.enqueue_copy(queue, values, a)
        print(values.min(), values.max())""", "check")
    assert (rules_in(done), done.stdout) == (["data-race"], "1 1\n") and "at least" in done.stderr


def test_a_launch_that_never_ends_is_named_while_it_runs(clarify, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(PYOPENCL_PROLOGUE + """
import os, sys
a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.int32))
source = "kernel void spin(volatile global int* a) { while (get_group_id(0) == 1 && !*a); }"
cl.Program(context, source).build().spin(queue, (128,), (64,), a)
queue.flush()
sys.stdin.read()
os._exit(0)
""")
    with subprocess.Popen([clarify.path, "check", "--", sys.executable, script], stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("warning[launch-does-not-end]: kernel 'spin' is still running")
        assert "work-item 64 is in this loop" in process.stderr.readline()
        assert "while (get_group_id(0) == 1" in process.stderr.readline() and "^" in process.stderr.readline()
        assert "starts at work-item 64" in process.stderr.readline()
