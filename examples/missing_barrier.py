"""A group reverses its values through local memory, but does not wait until all of them are there.

    clarify check python3 examples/missing_barrier.py
"""
import numpy as np
import pyopencl as cl

SOURCE = """kernel void reverse(global int* values) {
  local int tile[256];
  size_t i = get_local_id(0);
  tile[i] = values[i];
  values[i] = tile[255 - i];
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = np.arange(256, dtype=np.int32)
values = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
cl.Program(context, SOURCE).build().reverse(queue, (256,), (256,), values)
cl.enqueue_copy(queue, numbers, values)
print(f"{np.count_nonzero(numbers != np.arange(256)[::-1])} values are wrong.")
