"""OpenCV's OpenCL path, compared with its plain code."""
import sys

import pytest

SCRIPT = """
import cv2, numpy as np
image = cv2.resize(np.random.default_rng(1).integers(0, 256, (30, 40), np.uint8), (320, 240))
def operation(image):
    return {}
assert cv2.ocl.useOpenCL() and cv2.ocl.Device.getDefault().name().startswith("Clarify")
got = operation(cv2.UMat(image)).get()
cv2.ocl.setUseOpenCL(False)
assert np.abs(got.astype(float) - operation(image)).max() <= 1
"""

OPERATIONS = {
    "pyrDown": "cv2.pyrDown(image)",
    "transpose": "cv2.transpose(image)",
    "calcLUT": "cv2.equalizeHist(image)",
    "integral_sum_rows": "cv2.integral(image)",
    "medianFilter5": "cv2.medianBlur(image, 5)",
}


@pytest.mark.parametrize("kernel", OPERATIONS)
def test_runs_on_clarify(clarify, tmp_path, kernel):
    done = clarify("run", "--", sys.executable, "-c", SCRIPT.format(OPERATIONS[kernel]),
                   OPENCV_OPENCL_CACHE_ENABLE=0, CLARIFY_DUMP_DIR=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    # OpenCV falls back to its plain code without a word, so equal results alone would prove nothing.
    assert list(tmp_path.glob(f"{kernel}*.so"))
