#!/usr/bin/python3
"""Runs operations of OpenCV through OpenCL and without it, and prints how far their results differ.

    opencv_operations.py [NAME...]

A digest of each result is printed too, for comparing two runs. OpenCV must have been told which device to use.
"""
import hashlib
import sys

import cv2
import numpy as np

RANDOM = np.random.default_rng(1)
GREY = cv2.resize(RANDOM.integers(0, 256, (30, 40), np.uint8), (640, 480), interpolation=cv2.INTER_CUBIC)
MOVED = np.roll(GREY, 2, axis=1)
COLOUR = cv2.merge([GREY, MOVED, GREY[::-1]])
REAL = GREY.astype(np.float32) / 255
PAIRS = cv2.resize(cv2.merge([REAL, REAL[::-1]]), (1920, 1080))
POINTS = RANDOM.uniform(100, 300, (20, 1, 2)).astype(np.float32)


def product(of, left, right):
    """OpenCV uses OpenCL only if it is given the result's matrix."""
    result = np.zeros((len(left), *right.shape[1:]), np.float32)
    return cv2.gemm(of(left.copy()), of(right.copy()), 2, of(result), 1, of(result))


def flow(of):
    found = cv2.calcOpticalFlowFarneback(of(GREY), of(MOVED), of(np.zeros((480, 640, 2), np.float32)), 0.5, 1, 9, 1, 5,
                                         1.1, 0)
    return plain(found).reshape(480, 640, 2)


def matches(found):
    return [(match.queryIdx, match.trainIdx) for match in found]


# Each takes the function that makes an input of an array.
OPERATIONS = {
    "gemm": lambda of: product(of, PAIRS[:160, :96], PAIRS[:96, :320]),
    "gemm-odd": lambda of: product(of, REAL[:100, :77], REAL[:77, :50]),
    "sum": lambda of: cv2.sumElems(of(COLOUR)),
    "norm": lambda of: cv2.norm(of(REAL), of(REAL[::-1].copy()), cv2.NORM_L2, of(GREY)),
    "count": lambda of: cv2.countNonZero(of(GREY)),
    "minmaxloc": lambda of: cv2.minMaxLoc(of(GREY)),
    "meanstddev": lambda of: cv2.meanStdDev(of(GREY), mask=of(MOVED)),
    "reduce": lambda of: cv2.reduce(of(REAL), 1, cv2.REDUCE_SUM),
    "dft": lambda of: cv2.dft(of(PAIRS)),
    "idft": lambda of: cv2.idft(of(cv2.dft(PAIRS[..., 0].copy())), flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT),
    "transpose": lambda of: cv2.transpose(of(COLOUR)),
    "lut": lambda of: cv2.LUT(of(GREY), of(np.arange(256, dtype=np.uint8)[::-1].copy())),
    "equalize": lambda of: cv2.equalizeHist(of(GREY)),
    "clahe": lambda of: cv2.createCLAHE().apply(of(GREY)),
    "integral": lambda of: cv2.integral(of(GREY)),
    "median": lambda of: cv2.medianBlur(of(GREY), 5),
    "box": lambda of: cv2.blur(of(REAL), (7, 7)),
    "gauss": lambda of: cv2.GaussianBlur(of(REAL), (9, 9), 2),
    "filter": lambda of: cv2.filter2D(of(REAL), -1, REAL[:7, :7].copy()),
    "sobel": lambda of: cv2.Sobel(of(COLOUR), cv2.CV_32F, 1, 0),
    "laplace": lambda of: cv2.Laplacian(of(REAL), -1, ksize=5),
    "erode": lambda of: cv2.erode(of(COLOUR), np.ones((7, 7), np.uint8)),
    "pyrdown": lambda of: cv2.pyrDown(of(COLOUR)),
    "pyrup": lambda of: cv2.pyrUp(of(COLOUR)),
    "canny": lambda of: cv2.Canny(of(GREY), 30, 90),
    "harris": lambda of: cv2.cornerHarris(of(GREY), 3, 3, 0.04),
    "corners": lambda of: cv2.goodFeaturesToTrack(of(GREY), 10, 0.1, 10),
    "moments": lambda of: list(cv2.moments(of(GREY)).values())[:10],
    "template": lambda of: cv2.matchTemplate(of(REAL), of(REAL[:40, :40].copy()), cv2.TM_CCORR_NORMED),
    "denoise": lambda of: cv2.fastNlMeansDenoising(of(GREY[:64, :64].copy()), None, 3, 3, 7),
    "match": lambda of: matches(cv2.BFMatcher().match(of(REAL[:50, :64].copy()), of(REAL[50:200, :64].copy()))),
    "stereo": lambda of: cv2.StereoBM_create(32, 9).compute(of(MOVED), of(GREY)),
    "farneback": lambda of: flow(of)[100:-100, 100:-100],
    "lucas-kanade": lambda of: cv2.calcOpticalFlowPyrLK(of(GREY), of(MOVED), of(POINTS), None)[0],
}


def plain(result):
    if isinstance(result, (tuple, list)):
        return np.concatenate([plain(part) for part in result])
    return np.ravel(result.get() if isinstance(result, cv2.UMat) else result).astype(float)


def main():
    for name in sys.argv[1:] or OPERATIONS:
        cv2.ocl.setUseOpenCL(True)
        assert cv2.ocl.useOpenCL()
        got = plain(OPERATIONS[name](cv2.UMat))
        cv2.ocl.setUseOpenCL(False)
        expected = plain(OPERATIONS[name](np.asarray))
        error = np.abs(got - expected).max() / np.abs(expected).max()
        print(name, f"{error:.2g}", hashlib.sha256(got.tobytes()).hexdigest()[:12], flush=True)


if __name__ == "__main__":
    main()
