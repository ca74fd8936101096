#!/usr/bin/python3
"""A dot product of 2^20 doubles, first launched with the whole array as its group, and then correctly.

    clarify run -- /usr/bin/python3 examples/dot_product.py
"""
import sys
from typing import Any

import numpy as np
import pyopencl as cl

COUNT = 1 << 20
GROUP = 256
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void dot_product(global const double* xs, global const double* ys, global double* partial) {
  local double sums[256];
  size_t lane = get_local_id(0), i = get_global_id(0);
  sums[lane] = xs[i] * ys[i];
  for (int step = 128; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) sums[lane] += sums[lane + step];
  }
  if (lane == 0) partial[get_group_id(0)] = sums[0];
}
"""


def dot(queue: cl.CommandQueue, xs: Any, ys: Any, group: int) -> float:
    kernel = cl.Program(queue.context, SOURCE).build().dot_product
    inputs = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (xs, ys)]
    partial = np.empty(COUNT // GROUP)
    output = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, partial.nbytes)
    kernel(queue, (COUNT,), (group,), *inputs, output)
    cl.enqueue_copy(queue, partial, output)
    return float(partial.sum())


def main() -> int:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    xs, ys = np.random.default_rng(1).random((2, COUNT))

    print(f"Launching with local size {COUNT}:\n", flush=True)
    try:
        dot(queue, xs, ys, COUNT)
    except cl.LogicError as error:
        print(f"\nAll that PyOpenCL can say is: {error}")

    print(f"\nLaunching with local size {GROUP}:\n")
    result, expected = dot(queue, xs, ys, GROUP), float(xs @ ys)
    agrees = abs(result - expected) < 1e-12 * expected
    print(f"OpenCL gives {result:.6f} and NumPy gives {expected:.6f}: they {'agree' if agrees else 'differ'}.")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
