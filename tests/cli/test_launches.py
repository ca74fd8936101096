"""What a launch gets, and is told, in each mode."""
import pytest
from conftest import needs_memory_limits, rules_in

DEEP = """
import resource
program = cl.Program(context, '''kernel void deep(global int* out) { int i = get_global_id(0), table[1 << 16];
  table[out[i]] = i + 1; barrier(CLK_LOCAL_MEM_FENCE); out[i] = table[out[i]]; }''').build()
out = np.zeros(4096, np.int32)
cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
def launch(**options): program.deep(queue, (4096,), (2048,), cells, **options)
def leave_room(mebibytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), resource.RLIM_INFINITY))
launch()
cl.enqueue_copy(queue, cells, out)
"""


@pytest.mark.parametrize("verb", ["run", "check"])
@needs_memory_limits
def test_launch_without_private_memory_is_refused(clarify, verb):
    done = clarify.python(DEEP + "leave_room(200)\nlaunch()", verb)
    assert "clEnqueueNDRangeKernel failed: OUT_OF_RESOURCES" in done.stderr
    assert "error[out-of-memory]: 'deep' needs" in done.stderr


@needs_memory_limits
def test_launch_with_private_memory_for_one_thread_runs(clarify):
    done = clarify.python(DEEP + "leave_room(900)\nlaunch()\ncl.enqueue_copy(queue, out, cells)\nprint(out.sum())")
    assert (done.stdout, done.stderr) == (f"{sum(range(4097))}\n", "")


@pytest.mark.parametrize("verb", ["run", "check"])
@needs_memory_limits
def test_launch_that_loses_its_memory_while_queued_fails_the_next_wait(clarify, verb):
    done = clarify.python(DEEP + """
gate = cl.UserEvent(context)
launch(wait_for=[gate])
leave_room(200)
gate.set_status(0)
queue.finish()""", verb)
    assert rules_in(done) == ["out-of-memory", "awaited-event-failed"] and "clFinish failed" in done.stderr


@pytest.mark.parametrize("options", [[], ["--as", "nvidia-h100"]])
def test_check_keeps_the_group_size_that_run_chooses(clarify, options):
    code = """
        kernel = cl.Program(context, '''kernel void k(global int* size) {
          if (get_global_id(0) + get_global_id(1) == 0) *size = get_local_size(0) * 10000 + get_local_size(1);
        }''').build().k
        size = np.zeros(1, np.int32)
        cell = cl.Buffer(context, 0, 4)
        for shape in (64,), (1000,), (4096,), (1 << 16,), (48, 48), (2, 2048):
            kernel(queue, shape, None, cell)
            cl.enqueue_copy(queue, size, cell)
            print(size)
    """
    plain, checked = (clarify.python(code, verb, *options).stdout for verb in ("run", "check"))
    assert plain == checked and plain.count("[") == 6


def test_kernels_that_differ_between_devices_are_not_left_out_in_silence(clarify):
    done = clarify.python("""
        print([kernel.function_name for kernel in cl.Program(context, '''
        kernel void same(int x) {}
        #ifdef cl_khr_fp64
        kernel void differs(double x) {}
        #else
        kernel void differs(float x) {}
        kernel void only_second(void) {}
        #endif''').build().all_kernels()])
    """, "run", "--as", "nvidia-h100,apple-m1")
    assert (done.returncode, done.stdout) == (0, "['same']\n")
    assert rules_in(done) == ["kernel-signature-differs"] * 2 and "error" not in done.stderr
    assert "leaves out a kernel, since 'differs'" in done.stderr and "'only_second'" in done.stderr
