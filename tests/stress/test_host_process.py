"""The driver in a process that forks, exits early, runs out of memory or has other drivers."""
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import POCL, ROOT, rules_in, needs_memory_limits

SET_UP = """
import os, sys, resource
def build(context): return cl.Program(context, '''
    kernel void set(global int* p) { p[get_global_id(0)] = 7; }
    kernel void stay(volatile global int* p) { for (long i = 0; i < 1L << 60; ++i) ++*p; }''').build()
def seven(queue):
    out = np.zeros(1 << 16, np.int32)
    cells = cl.Buffer(queue.context, 0, out.nbytes)
    build(queue.context).set(queue, out.shape, None, cells)
    cl.enqueue_copy(queue, out, cells)
    return out.min()
def in_child():
    if os.fork() == 0:
        try:
            print(seven(queue), seven(cl.CommandQueue(cl.Context(context.devices))), flush=True)
        finally:
            os._exit(0)
    os.wait()
"""


def test_child_of_an_idle_parent_works(clarify):
    done = clarify.python(SET_UP + "for _ in range(10): seven(queue), in_child()")
    assert (done.stdout, done.stderr) == ("7 7\n" * 10, "")


@pytest.mark.parametrize("before, options", [
    ("build(context).stay(queue, (1,), None, cl.Buffer(context, 0, 4))", []), ("", ["--driver", POCL])])
def test_child_that_cannot_work_is_told_of_the_fork(clarify, before, options):
    done = clarify.python(SET_UP + f"{before}\nin_child()\nos._exit(0)", "run", *options)
    assert done.stdout == "" and set(rules_in(done)) == {"used-after-fork"}


def test_exit_handlers_may_call_while_work_is_in_flight(clarify, tmp_path):
    (tmp_path / "exits.c").write_text(f'''#include "{ROOT}/tests/rules/prelude.h"
        static void last(void) {{
          cl_command_queue busy = queue;
          queue = clCreateCommandQueue(context, device, 0, &error);
          run(1, buffer, "kernel void k(global int* p) {{ *p = 42; }}");
          clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, NO_EVENTS);
          printf("%d %d", data[0], clReleaseCommandQueue(busy) + clReleaseContext(context));
        }}
        int main() {{
          atexit(last);
          setUp();
          launch(build("kernel void k() {{ for (volatile long i = 0; i < 1L << 60; ++i) {{}} }}"), 1, 1);
          launch(kernel, 100, 1);
        }}''')
    subprocess.run(["cc", "-w", "-include", "stdio.h", "exits.c", "-lOpenCL"], cwd=tmp_path, check=True)
    done = clarify("run", "--", tmp_path / "a.out")
    assert (done.returncode, done.stdout, done.stderr) == (0, "42 0", "")


@needs_memory_limits
def test_failed_allocations_give_their_codes(clarify):
    done = clarify.python(SET_UP + """
def code_of(call):
    try:
        call()
    except cl.Error as error:
        return error.code
source = " " * (300 << 20)
greedy = cl.Program(context, '''kernel void k(global int* p) {
    int a[1 << 20]; a[*p] = 1; barrier(CLK_GLOBAL_MEM_FENCE); *p = a[p[1]]; }''').build().k
seven(queue)
used = int(open("/proc/self/statm").read().split()[0]) * 4096
resource.setrlimit(resource.RLIMIT_AS, (used + (500 << 20),) * 2)
print(code_of(lambda: cl.Buffer(context, 0, 1 << 30)), code_of(lambda: cl._cl._Program(context, source)))
print(code_of(lambda: greedy(queue, (1024,), (1024,), cl.Buffer(context, 0, 8))), seven(queue))
""")
    assert done.stdout == "-4 -6\n-5 7\n" and "out-of-memory" in rules_in(done)


def test_runs_beside_pocl_mesa_and_another_llvm(clarify, tmp_path):
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    ours = Path(clarify.path).parent / "../lib/clarify/vendors/clarify.icd"
    for file in [POCL, ours]:
        (vendors / Path(file).name).write_text(Path(file).read_text())
    # Debian's Mesa has an OpenCL driver too, but it cannot be installed beside the libclc that Clarify is built with.
    code = "import ctypes, numpy as np, pyopencl as cl" + SET_UP + """
mesa = ctypes.CDLL("libOSMesa.so.8", ctypes.RTLD_GLOBAL)
platforms = {platform.name: platform for platform in cl.get_platforms()}
for name in ["Portable Computing Language", "Clarify"] * 2:
    print(seven(cl.CommandQueue(cl.Context(platforms[name].get_devices()))), end=" ")
print(mesa.OSMesaCreateContext(0x1908, None) != 0, "libLLVM" in open("/proc/self/maps").read())"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False,
                          env={**os.environ, "OCL_ICD_VENDORS": str(vendors), "PYOPENCL_NO_CACHE": "1"})
    assert (done.returncode, done.stdout) == (0, "7 7 7 7 True True\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM, signal.SIGKILL])
def test_signal_reaches_the_command(clarify, number):
    command = ["sh", "-c", "trap 'echo caught; exit 5' USR1 ALRM; echo ready; while :; do sleep 0.05; done"]
    with subprocess.Popen([clarify.path, "run", "--quiet", "--", *command], stdout=subprocess.PIPE, text=True) as run:
        run.stdout.readline()
        run.send_signal(number)
        is_caught = number in (signal.SIGUSR1, signal.SIGALRM)
        assert (run.stdout.read(), run.wait()) == (("caught\n", 5) if is_caught else ("", -number))


def test_command_that_never_reaches_clarify_is_told(clarify):
    assert rules_in(clarify("run", "--", "env", "-i", "/usr/bin/clinfo", "--list")) == ["never-reached"]
    failed = clarify("run", "--", "sh", "-c", "exit 3")
    assert failed.returncode == 3 and "exited with status 3, so it may have failed before" in failed.stderr
    assert "exited with" not in clarify("run", "--", "true").stderr
    assert clarify("run", "--", clarify.path, "run", "--", "clinfo", "--list").stderr == ""
