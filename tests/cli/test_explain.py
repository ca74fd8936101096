"""`clarify explain` on PoCL. tests/rules has a case for each rule."""
import subprocess
import sys

from conftest import POCL

THROUGH_CTYPES = """
import ctypes
loader = ctypes.CDLL("libOpenCL.so")
handle = lambda thing: ctypes.c_void_p(thing.int_ptr)
"""


def explain(clarify, code):
    return clarify.python(code, "explain", OCL_ICD_VENDORS=POCL)


def test_correct_program_runs_on_its_own_driver_in_silence(clarify):
    done = explain(clarify, """
        import pyopencl.array as cla
        data = cla.arange(queue, 1000, dtype=np.int32)
        mapped = data.map_to_host()
        del context
        program = cl.Program(queue.context, "kernel void k(int x) {}").build("-DA=1")
        print(queue.device.platform.name, cla.sum(data).get(), mapped[7])
        assert "arg-info" not in program.get_build_info(queue.device, cl.program_build_info.OPTIONS)
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "Portable Computing Language 499500 7\n", "")


def test_bad_handle_is_kept_from_the_driver(clarify):
    done = explain(clarify, THROUGH_CTYPES + """
stray = (ctypes.c_void_p * 1)(0x7f00dead0000)
print(loader.clFinish(ctypes.c_void_p(stray[0])), loader.clEnqueueBarrierWithWaitList(handle(queue), 1, stray, None))
""")
    assert done.stdout == "-36 -57\n" and done.stderr.count("was not passed on to the driver") == 2


def test_call_that_the_driver_accepts_keeps_its_code(clarify):
    done = explain(clarify, """
        kernel = cl.Program(context, "typedef struct { int n[300]; char c; } S; kernel void k(S big) {}").build().k
        kernel.set_arg(0, bytes(1201))
    """)
    assert done.returncode == 0
    assert "warning[argument-size]: argument 0 'big' of 'k' has type S of 1204 bytes" in done.stderr


def test_undefined_function_gets_its_line(clarify):
    said = explain(clarify, """
        cl.Program(context, "int smooth(int);\\nkernel void k(global int* x) { *x = smooth(*x); }").build()
    """).stderr
    assert "script.py:4:76: 'smooth' is called here" in said


def test_opencv_is_watched(clarify):
    code = "import cv2; cv2.ocl.useOpenCL(); cv2.UMat(1 << 19, 1 << 19, cv2.CV_8U)"
    done = clarify("explain", "--", sys.executable, "-c", code,
                   OCL_ICD_VENDORS=POCL, OPENCV_OPENCL_DEVICE=":CPU:")
    assert "error[allocation-too-large]" in done.stderr


def test_library_exports_what_the_loader_does(clarify):
    def exports(path):
        lines = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, text=True, check=True).stdout
        return {line.split()[-1] for line in lines.splitlines() if " T " in line}

    paths = clarify("explain", "--", "sh", "-c", 'echo "$CLARIFY_LOADER" "$LD_PRELOAD"').stdout.split()
    layer = ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clarifyWatchesCalls",
             "clarifyLeavesReportToDriver"]
    more = {"clGetKernelSuggestedLocalWorkSize@@OPENCL_3.1", *(f"{name}@@CLARIFY" for name in layer)}
    assert exports(paths[0]) | more == exports(paths[1])
