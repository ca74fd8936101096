#!/usr/bin/env python3
"""A correct program with the kernels that the manual's commands name. It launches each three times."""
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path("blur.cl").read_text() + Path("twice.cl").read_text()).build("-DRADIUS=1")
values = np.arange(512, dtype=np.int32)
cells, blurred = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in range(2))
blur, twice, reduce = program.blur, program.twice, program.reduce
for _ in range(3):
    twice(queue, (32,), None, cells)
    blur(queue, values.shape, None, cells, blurred)
    reduce(queue, values.shape, None, blurred, cells)
cl.enqueue_copy(queue, values, cells)
