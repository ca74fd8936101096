"""`check --gpus` runs chosen launches on the CPU too. The spy's compiler sees the code between /*@ and @*/."""
import pytest
from conftest import rules_in, skip_if_pocl_has
from test_bridge import SET_UP  # noqa: F401 (a fixture)
from test_guarded_launches import printed


@pytest.fixture
def check(clarify, spy_folder):  # noqa: F811
    def run(code, *options, mode=None):
        return clarify.python(SET_UP + code, "check", "--gpus", *options, OCL_ICD_VENDORS=spy_folder, SPY_MODE=mode)
    return run


def launch(kind, body, options=""):
    return f"""
real = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.linspace(1, 2, 256, dtype=np.float32))
out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1024))
build('''kernel void k(global const float* x, {kind}* out) {{ int i = get_global_id(0); {body} }}''', "{options}").k(
    queue, (256,), (16,), real, out)
print(*read(out)[:3])
"""


@pytest.mark.parametrize("kind, body, note", [
    ("global int", "out[i] = i /*@ + (i == 7) @*/;", "out[7] is 8 on the device, and 7 on the CPU"),
    ("global float", "out[i] = x[i] * x[i] /*@ * 1.01f @*/;", "out[0] is 1.01 on the device, and 1 on the CPU"),
    ("global float", "out[i] = x[i] + 1 /*@ + (i == 3 ? NAN : 0) @*/;", "out[3] is nan on the device"),
    ("global double", "out[i] = i / 3.0 /*@ + 1e-5 @*/;", "of type double"),
    ("global uchar", "((global float*)out)[i] = x[i] * 3 /*@ + 1 @*/;", "of type float"),
    ("global float", "out[i] = sin(x[i]) - x[i] /*@ + 0.01f @*/;", "the last bits of the inputs makes no such"),
    ("global int", "out[i] = &x[i] - x /*@ + 1 @*/;", "out[0] is 1 on the device"),
    ("global int", "atomic_min(out, -i); atomic_max(out + 1, i /*@ + 1 @*/);", "at byte 4 of 'out' ends at 256"),
    ("global int2", "out[i] = (int2)(i, 1 /*@ + 1 @*/);", "is 2 on the device, and 1 on the CPU"),
    ("global int", "/*@ if (i != 9) @*/ out[i] = 5;", "out[9] is 0 on the device"),
    ("global int", "atomic_add(out + i % 4, 1 /*@ + 1 @*/);", "out[0] is 128 on the device, and 64 on the CPU"),
    ("volatile global int", "if (i < 100 /*@ - 20 @*/) out[1 + atomic_inc(out)] = i;", "ends at 80 on the device"),
])
def test_a_faulty_compiler_is_found(check, kind, body, note):
    done = check(launch(kind, body))
    assert rules_in(done) == ["results-differ"] and note in done.stderr, done.stderr


@pytest.mark.parametrize("kind, body, options", [
    ("global float", "out[i] = x[i] * x[i] /*@ * 1.00001f @*/;", ""),
    ("global float", "out[i] = x[i] * x[i] /*@ * 1.000001f @*/ - pown(x[i], 2);", ""),
    ("global float", "out[i] = native_sin(x[i]) /*@ * 1.005f @*/;", ""),
    ("global float", "out[i] = x[i] * 3 /*@ * 1.005f @*/;", "-cl-fast-relaxed-math"),
    ("global int", "out[i] = x[i] * 1000 /*@ + 0.9f @*/;", ""),
    ("global int", "out[i] = x[i] * 2 > 3 /*@ + 0.01f @*/ ? 100 : 0;", ""),
    ("global float", "out[i] = (sin(x[i] + 0.01f) - 2 * sin(x[i]) + sin(x[i] - 0.01f) /*@ + 2e-7f @*/) * 1e4f;", ""),
    ("global float", "float v = x[i] /*@ * 1.0000002f @*/; "
                     "for (int t = 0; t < 99; ++t) v = 3 * sin(v); out[i] = v;", ""),
    ("global long", "out[i] = exp(x[i]) /*@ * 1.0000002f @*/ * 0x1p32f;", ""),
    ("global float", "float v = sin(i * 12.9898f) /*@ * 1.000001f @*/ * 43758.5453f; out[i] = v - floor(v);", ""),
    ("global int", "i % 2 ? atomic_add(out, 3) : atomic_max(out, 5 * (/*@ 255 - @*/ i));", ""),
    ("global long", "out[i] = (long)x /*@ + 4096 @*/;", ""),
    ("global int", "out[1 + atomic_inc(out)] = /*@ 255 - @*/ i;", ""),
    ("global int", "atomic_xchg(out, /*@ 1000 + @*/ i);", ""),
    ("global int", "local int next; if (i % 16 == 0) next = 0; barrier(CLK_LOCAL_MEM_FENCE);"
                   "out[i] = /*@ 15 - @*/ atomic_inc(&next);", ""),
])
def test_rounding_and_the_order_of_atomics_raise_no_alarm(check, kind, body, options):
    done = check(launch(kind, body, options))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_volatile_list_is_compared_on_a_device_with_warps_that_chooses_the_groups(check):
    code = launch("volatile global int", "if (i < 100 /*@ - 20 @*/) out[1 + atomic_inc(out)] = i;")
    assert rules_in(check(code.replace("(16,)", "None"), mode="ptx")) == ["results-differ"]


def test_the_program_gets_the_results_of_its_device_and_one_run(check):
    done = check(launch("global int", 'out[i] += 1 /*@ + 1 @*/; if (i == 0) printf("once\\\\n");'))
    assert printed(done) == ["once", "2 2 2"]


def test_a_mistake_explains_a_difference(check):
    done = check(launch("global int", "out[0] = i /*@ + 1000 @*/;"))
    assert rules_in(done) == ["data-race"] and "spy: launch" in done.stdout


def test_a_launch_that_would_harm_the_device_stays_on_the_cpu(check):
    done = check("""
kernel, out = build("kernel void k(global int* out) { atomic_add(out + get_global_id(0), 10); }").k, buffer(3)
for _ in range(5): kernel(queue, (4,), None, out)
print(*read(out))
""")
    assert (rules_in(done)[0], printed(done)) == ("out-of-bounds", ["50 51 52"]) and "spy: launch" not in done.stdout


SOME_LAUNCH_RACES = """
kernel, out = build("kernel void k(global int* out, int step) { int i = get_global_id(0); out[i * step] = i; }").k, \\
    buffer(64)
for number in range(1, 7): kernel(queue, (%s,), None, out, np.int32(number != %d))
queue.finish()
"""


@pytest.mark.parametrize("size, number, options, rules", [
    ("8", 3, [], ["data-race"]),
    ("8", 4, [], []),
    ("8 + number", 6, [], ["data-race"]),
    ("8", 5, ["--launch", "5"], ["data-race"]),
    ("8", 6, ["--kernel", "k"], ["data-race"]),
    ("8", 1, ["--kernel", "other"], ["choice-never-launched"]),
])
def test_the_first_launches_of_each_shape_are_chosen(check, size, number, options, rules):
    assert rules_in(check(SOME_LAUNCH_RACES % (size, number), *options)) == rules


def test_what_the_driver_refuses_is_still_refused(check):
    done = check("""
kernel = build("kernel void k(global int* out) { out[get_global_id(0)] = 1; }").k
print(code_of(lambda: kernel(queue, (512,), (512,), buffer(512))))
""", mode="registers")
    assert printed(done) == ["-5"], done.stderr


def test_aliases_and_sub_buffers_are_run_from_the_same_bytes(check):
    done = check("""
whole = buffer(512)
kernel = build("kernel void k(global int* a, global int* b) { a[get_global_id(0)] += b[get_global_id(0)]; }").k
kernel(queue, (4,), None, whole, whole)
kernel(queue, (4,), None, whole.get_sub_region(1024, 16), whole)
print(*read(whole)[[1, 4, 257]])
""")
    assert (printed(done), done.stderr) == (["2 4 259"], "")


def test_images_are_compared_by_pixel(check):
    done = check("""
image = cl.Image(context, cl.mem_flags.WRITE_ONLY, cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8),
                 shape=(4, 4))
build('''kernel void k(write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(out, at, (uint4)(1 /*@ + 9 * (at.x == 1 && at.y == 2) @*/));
}''').k(queue, (4, 4), None, image).wait()
""")
    assert "warning[results-differ]" in done.stderr and "out(1, 2)" in done.stderr, done.stderr


def test_a_kernel_that_cannot_be_checked_is_named(check):
    done = check("""
program = cl.Program(context, "kernel void k(global int* out) { /*@ int seven = 7; @*/ *out = seven; }")
program.build(devices=[queue.device]).k(queue, (1,), None, out := buffer(1))
print(*read(out))
""")
    assert done.stderr.startswith("warning[launch-not-checked]") and printed(done) == ["7"], done.stderr


def test_the_host_is_checked_too(check):
    done = check("read(cl.Buffer(context, cl.mem_flags.READ_WRITE, 64))")
    assert rules_in(done) == ["reads-unwritten-bytes"]


HOST_WRITES_THE_SECOND_HALF = """
half = 1 << 16
kernel = build('''kernel void k(global uint* a) {
  uint s = get_global_id(0);
  for (int j = 0; j < 500; ++j) s = s * s + j;
  a[get_global_id(0)] += s & 1 | 1;
}''').k
%s
event, written = kernel(queue, (half,), None, argument), 0
queue.flush()
while event.command_execution_status > 0 and written < half:
    theirs[written] = 1
    written += 1
    time.sleep(0.0001)
print(written - theirs.sum(), %s[:half].sum() // half)
"""


@pytest.mark.parametrize("memory, result", [
    ("a = cl.fsvm_empty(context, 2 * half, np.int32); a[:] = 0; argument, theirs = cl.SVM(a), a[half:]", "a"),
    ("argument = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(2 * half, np.int32))\n"
     "theirs, _ = cl.enqueue_map_buffer(queue, argument, cl.map_flags.WRITE, 4 * half, half, np.int32)",
     "read(argument)"),
])
def test_what_the_host_writes_meanwhile_is_kept(check, memory, result):
    done = check("import time" + HOST_WRITES_THE_SECOND_HALF % (memory, result))
    assert printed(done) == ["0 1"] and "results-differ" not in done.stderr, done.stderr


def test_fine_grained_svm_is_compared_where_the_kernel_writes(check):
    done = check("""
a = cl.fsvm_empty(context, 64, np.int32)
a[:] = 5
kernel = build("kernel void k(global int* a) { a[get_global_id(0) + 8] += 1 /*@ + 1 @*/; }").k
kernel(queue, (8,), None, cl.SVM(a)).wait()
print(a[7], a[8])
""")
    assert (printed(done), rules_in(done)) == (["5 7"], ["results-differ"])


def test_undeclared_svm_of_the_driver_is_named(check):
    skip_if_pocl_has("CL_DEVICE_SVM_FINE_GRAIN_SYSTEM")
    done = check("""
table, cells = cl.fsvm_empty(context, 1, np.uintp), cl.csvm_empty(context, 4, np.int32)
table[0] = cells.ctypes.data
build("kernel void k(global ulong* table) { *(global int*)*table = 1; }").k(queue, (1,), None, cl.SVM(table)).wait()
""")
    assert rules_in(done) == ["undeclared-svm"], done.stderr


def test_a_crash_in_a_later_launch_says_how_to_check_it(check):
    done = check("""
kernel, out = build("kernel void k(global int* out, long far) { out[far] = 1; }").k, buffer(1)
for far in (0, 0, 0, 1 << 44): kernel(queue, (1,), None, out, np.int64(far)).wait()
""")
    assert rules_in(done) == ["crash"] and "with --kernel k" in done.stderr, done.stderr


def test_system_svm_is_no_invalid_pointer(check):
    done = check("""
a = np.zeros(2, np.int32)
build("kernel void k(global int* a) { a[1] += 10; }").k(queue, (1,), None, cl.SVM(a)).wait()
print(*a)
""", mode="system")
    assert (printed(done), rules_in(done)) == (["0 10"], ["launch-not-checked"]), done.stderr
