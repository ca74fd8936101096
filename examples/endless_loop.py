"""Each work-item counts down in steps of two, so those that start at an odd number never reach zero.

    clarify check --timeout 2 python3 examples/endless_loop.py
"""
import numpy as np
import pyopencl as cl

SOURCE = """kernel void count_down(global const uint* starts, global uint* sums) {
  uint sum = 0;
  for (uint left = starts[get_global_id(0)]; left != 0; left -= 2)
    sum = 31 * sum + left;
  sums[get_global_id(0)] = sum;
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = np.array([8, 20, 7, 12], np.uint32)
starts = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
sums = cl.Buffer(context, cl.mem_flags.READ_WRITE, numbers.nbytes)
cl.Program(context, SOURCE).build().count_down(queue, numbers.shape, None, starts, sums)
cl.enqueue_copy(queue, numbers, sums)
print(numbers)
