#!/usr/bin/python3
"""Time CLBlast, hashcat, clpeak and OpenCV on several OpenCL drivers, side by side.

    clients.py NAME=DRIVER NAME=DRIVER... [--only REGEX] [--rounds N]

DRIVER and the ratio are as in compare.py.
"""
import argparse
import ctypes
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

from compare import parse_with_drivers, row, run_on

Timings = dict[str, float]


def milliseconds(operation: Callable[[], Any]) -> float:
    """The best of as many calls as fit a third of a second, after one that compiles."""
    operation()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.3:
        start = time.perf_counter()
        operation()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def time_clblast(_: str) -> Timings:
    import numpy as np
    import pyopencl as cl
    size, row_major, not_transposed = 1024, 101, 111
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    matrices = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(size * size, np.float32)) for _ in "abc"]
    a, b, c = ([ctypes.c_void_p(matrix.int_ptr), ctypes.c_size_t(0), ctypes.c_size_t(size)] for matrix in matrices)
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def multiply() -> None:
        status = sgemm(row_major, not_transposed, not_transposed, *[ctypes.c_size_t(size)] * 3, ctypes.c_float(1),
                       *a, *b, ctypes.c_float(0), *c, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
        assert status == 0, status
        queue.finish()
    return {"SGEMM 1024": milliseconds(multiply)}


def time_hashcat(_: str) -> Timings:
    def per_million(mode: str) -> float:
        done = subprocess.run(["hashcat", "-b", "-m", mode, "-D", "1", "--force", "--machine-readable", "--quiet"],
                              capture_output=True, text=True, check=True)
        return 1e9 / float(done.stdout.split()[-1].split(":")[-1])
    return {"MD5, 10^6": per_million("0"), "SHA-256, 10^6": per_million("1400")}


def time_clpeak(_: str) -> Timings:
    """Each rate, as the time for 10^9 bytes or operations."""
    tests = ["--global-bandwidth", "--compute-sp", "--compute-dp", "--compute-integer", "--transfer-bandwidth"]
    output = subprocess.run(["clpeak", *tests], capture_output=True, text=True, check=True).stdout
    timings: Timings = {}
    for section in output.split("\n\n"):
        prefix = "read " if "Global memory" in section else ""
        rates = re.findall(r"^ +((?:float|double|int)\d*|enqueue(?:Read|Write)Buffer) +: (\S+)", section, re.M)
        timings.update((prefix + name, 1000 / float(rate)) for name, rate in rates)
    return timings


def time_opencv(only: str) -> Timings:
    import cv2
    import numpy as np
    assert cv2.ocl.useOpenCL()
    picture = cv2.resize(np.random.default_rng(1).integers(0, 256, (135, 240, 3), np.uint8), (1920, 1080))
    colour = cv2.UMat(picture)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    real = cv2.UMat(grey.get().astype(np.float32))
    square = cv2.UMat(np.ascontiguousarray(real.get()[:512, :512]))
    turn = cv2.getRotationMatrix2D((960, 540), 10, 1)
    operations: dict[str, Callable[[], Any]] = {
        "add": lambda: cv2.add(colour, colour),
        "bilateralFilter": lambda: cv2.bilateralFilter(grey, 5, 20, 20),
        "blur": lambda: cv2.blur(grey, (5, 5)),
        "Canny": lambda: cv2.Canny(grey, 50, 100),
        "cornerHarris": lambda: cv2.cornerHarris(grey, 3, 3, 0.04),
        "cvtColor": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
        "dft": lambda: cv2.dft(square),
        "equalizeHist": lambda: cv2.equalizeHist(grey),
        "erode": lambda: cv2.erode(grey, np.ones((3, 3), np.uint8)),
        "GaussianBlur": lambda: cv2.GaussianBlur(grey, (7, 7), 1.5),
        "gemm": lambda: cv2.gemm(square, square, 1, square, 1),
        "integral": lambda: cv2.integral(grey),
        "medianBlur": lambda: cv2.medianBlur(grey, 3),
        "minMaxLoc": lambda: cv2.minMaxLoc(real),
        "pyrDown": lambda: cv2.pyrDown(grey),
        "resize": lambda: cv2.resize(colour, (1280, 720)),
        "Sobel": lambda: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
        "sum": lambda: cv2.sumElems(real),
        "transpose": lambda: cv2.transpose(grey),
        "warpAffine": lambda: cv2.warpAffine(grey, turn, (1920, 1080)),
    }
    return {name: milliseconds(lambda: (operation(), cv2.ocl.finish()))
            for name, operation in operations.items() if re.search(only, "opencv " + name)}


CLIENTS = {"clblast": time_clblast, "hashcat": time_hashcat, "clpeak": time_clpeak, "opencv": time_opencv}


def main() -> None:
    if sys.argv[1:2] == ["--worker"]:
        return print(json.dumps(CLIENTS[sys.argv[2]](sys.argv[3])))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="a client's name, or 'opencv OPERATION'")
    args, names, drivers = parse_with_drivers(parser)
    clients = [name for name in CLIENTS if re.search(args.only.partition(" ")[0], name)]
    if not clients:
        parser.error("--only matches no client")
    print(f"{'ms':22}" + "".join(f"{n:>11}" for n in names) + f"{'ratio':>9}")
    for client in clients:
        command = [sys.executable, __file__, "--worker", client, args.only]
        rounds = [[json.loads(run_on(driver, command).stdout) for driver in drivers] for _ in range(args.rounds)]
        ratios = [row(name, [min(turn[name] for turn in turns) for turns in zip(*rounds)]) for name in rounds[0][0]]
        if not ratios:
            parser.error(f"--only matches no operation of {client}")
        print(f"{client}: {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
