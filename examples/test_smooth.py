"""Tests that all pass, although the kernel reads past the end of its input unless it is told the length.

    pytest --clarify examples/test_smooth.py
"""
from typing import Any

import numpy as np
import pyopencl as cl
import pytest

SOURCE = """kernel void smooth(global const float* in, global float* out, int last) {
  int i = get_global_id(0);
  out[i] = (in[i] + in[min(i + 1, last)]) / 2;
}"""


def smooth(levels: Any, last: int) -> Any:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=levels)
    target = cl.Buffer(context, cl.mem_flags.READ_WRITE, levels.nbytes)
    cl.Program(context, SOURCE).build().smooth(queue, levels.shape, None, source, target, np.int32(last))
    smoothed = np.empty_like(levels)
    cl.enqueue_copy(queue, smoothed, target)
    return smoothed


def test_last_value_stays() -> None:
    assert smooth(np.arange(8, dtype=np.float32), last=7)[-1] == 7


def test_first_value_is_a_mean() -> None:
    assert smooth(np.arange(8, dtype=np.float32), last=8)[0] == 0.5


@pytest.mark.clarify(profile="mali-g610")
def test_on_a_phone() -> None:
    assert smooth(np.ones(8, np.float32), last=7).sum() == 8
