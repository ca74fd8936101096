"""A dot product as it was first written, with three mistakes. Follow what Clarify prints, and mend one at a time.

    clarify run python3 examples/three_mistakes.py
"""
import numpy as np
import pyopencl as cl

COUNT = 1 << 24
GROUP = COUNT
ELEMENT = np.float32
PARTIAL_SUMS = 1
SOURCE = """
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


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    xs, ys = np.random.default_rng(1).random((2, COUNT), ELEMENT)
    partial = np.empty(PARTIAL_SUMS)
    inputs = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (xs, ys)]
    output = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, partial.nbytes)
    cl.Program(context, SOURCE).build().dot_product(queue, (COUNT,), (GROUP,), *inputs, output)
    cl.enqueue_copy(queue, partial, output)
    print(f"OpenCL and NumPy {'agree' if np.isclose(partial.sum(), xs @ ys) else 'differ'}.")


if __name__ == "__main__":
    main()
