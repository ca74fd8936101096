"""`clarify explain` must not change what a valid program gets inside its callbacks."""
import subprocess
from pathlib import Path

import pytest
from conftest import POCL


@pytest.mark.parametrize("driver", ["pocl", "clarify"])
def test_handles_are_valid_in_callbacks(clarify, tmp_path, driver):
    program = tmp_path / "callbacks"
    subprocess.run(["cc", Path(__file__).parent / "explained_callbacks.c", "-o", program, "-lOpenCL"], check=True)
    outer = ["run", "--", clarify.path] if driver == "clarify" else []
    done = clarify(*outer, "explain", "--", program, OCL_ICD_VENDORS=POCL)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


def test_event_is_gone_once_its_callback_has_run(clarify):
    done = clarify.python("""
        import ctypes
        loader = ctypes.CDLL("libOpenCL.so.1")
        event = ctypes.c_void_p()
        callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(lambda *_: print("called"))
        loader.clEnqueueMarker(ctypes.c_void_p(queue.int_ptr), ctypes.byref(event))
        loader.clWaitForEvents(1, ctypes.byref(event))
        loader.clSetEventCallback(event, 0, callback, None)
        loader.clReleaseEvent(event)
        print(loader.clWaitForEvents(1, ctypes.byref(event)))
    """, "explain", OCL_ICD_VENDORS=POCL)
    assert done.stdout == "called\n-58\n" and "error[released-handle]" in done.stderr
