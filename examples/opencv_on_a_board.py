"""OpenCV asks a small GPU for groups that its kernel cannot run in, and then falls back to the CPU without a word.

    clarify run --as vivante-gc7000l -- python3 examples/opencv_on_a_board.py             # says why
    clarify run --as vivante-gc7000l --repair -- python3 examples/opencv_on_a_board.py    # runs the kernel
    clarify explain --repair -- python3 examples/opencv_on_a_board.py                     # does so on the board
"""
import cv2
import numpy as np


def main() -> None:
    picture = np.random.default_rng(1).integers(0, 256, (194, 1536), np.uint8)
    smaller = cv2.pyrDown(cv2.UMat(picture)).get()
    error = np.abs(smaller.astype(int) - cv2.pyrDown(picture)).max()
    print(f"pyrDown on {cv2.ocl.Device.getDefault().name()} is within {error} of OpenCV's CPU code.")


if __name__ == "__main__":
    main()
