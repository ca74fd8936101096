"""A kernel writes floats to a buffer that has one byte for each of them, and the program crashes.

    clarify run python3 examples/overrun.py
"""
import numpy as np
import pyopencl as cl

COUNT = 1 << 24
SOURCE = """kernel void ramp(global float* levels) {
  size_t i = get_global_id(0);
  levels[i] = 0.5f * i;
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
levels = cl.Buffer(context, cl.mem_flags.READ_WRITE, size=COUNT)
cl.Program(context, SOURCE).build().ramp(queue, (COUNT,), None, levels)
first = np.empty(4, np.float32)
cl.enqueue_copy(queue, first, levels)
print(first)
