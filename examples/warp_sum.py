"""A sum as it was written for one GPU. It needs large groups, and that 32 work-items run in step without a barrier.

    clarify check --as nvidia-gtx660ti python3 examples/warp_sum.py
"""
from pathlib import Path

import numpy as np
import pyopencl as cl

GROUP = 1024

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = np.ones(GROUP, np.int32)
values = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
program = cl.Program(context, Path(__file__).with_suffix(".cl").read_text()).build()
program.warp_sum(queue, (GROUP,), (GROUP,), values)
cl.enqueue_copy(queue, numbers, values)
print(f"The sum should be {GROUP}, and is {numbers[0]}.")
