#!/usr/bin/python3
"""Show how Clarify's times grow, each as a ratio of two measurements in this run.

    build/bin/clarify run -- bench/scaling.py
"""
import json
import os
import random
import subprocess
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
from compare import HERE, MEASURE

CONTEXT = cl.create_some_context(interactive=False)
QUEUE = cl.CommandQueue(CONTEXT)
CELLS = cl.Buffer(CONTEXT, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(4096, np.float32))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def kernel_of(step: str, count: int) -> str:
    steps = "\n".join(step.format(n=n) for n in range(count))
    return f"""kernel void k(global float* p) {{ local float t[64]; int i = get_local_id(0);
        float x = p[i], y = {random.random()}f;\n{steps}\np[i] = x + y; }}"""


def first_launch(source: str) -> float:
    return seconds(lambda: launch(build(source)).wait())


def build(source: str) -> cl.Kernel:
    program = cl._cl._Program(CONTEXT, source)  # Without PyOpenCL's own cache.
    program._build(b"")
    kernel = cl._cl.Kernel(program, "k")
    kernel.set_arg(0, CELLS)
    return kernel


def launch(kernel: cl.Kernel, queue: cl.CommandQueue = QUEUE, after: cl.Event = None) -> cl.Event:
    return cl.enqueue_nd_range_kernel(queue, kernel, (64,), (64,), wait_for=[after] if after else None)


def held_back(count: int, is_chain: bool) -> float:
    kernel = build("kernel void k(global float* p) {}")
    queue = cl.CommandQueue(CONTEXT, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE * is_chain)

    def run() -> None:
        last = gate = cl.UserEvent(CONTEXT)
        for index in range(count):
            last = launch(kernel, queue, last if is_chain or index == 0 else None)
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.finish()
    return seconds(run)


def on_cores(name: str, count: int) -> float:
    done = subprocess.run([MEASURE, HERE / f"kernels/{name}.cl", "11"], capture_output=True, check=True,
                          env={**os.environ, "CLARIFY_THREADS": str(count)})
    return float(json.loads(done.stdout)["run"]) / 1000


def show(label: str, small: Callable[[], float], large: Callable[[], float]) -> None:
    turns = [(small(), large()) for _ in range(5)]
    first, second = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
    print(f"{label:52}{1000 * first:10.2f}{1000 * second:10.2f}{second / first:8.2f}", flush=True)


def main() -> None:
    line = "x = x > y ? x * 0.5f + {n} : y - x * p[i + {n}]; y += x;"
    stage = "t[i] = x * {n}; barrier(CLK_LOCAL_MEM_FENCE); x += t[63 - i] * y; y += x;"
    print(f"{'':52}{'ms':>10}{'ms':>10}{'ratio':>8}")
    for label, step, count in (("200 and 2000 lines", line, 200), ("5 and 50 barriers", stage, 5)):
        show(f"compile {label}", lambda: first_launch(kernel_of(step, count)),
             lambda: first_launch(kernel_of(step, 10 * count)))
    cached = kernel_of(stage, 5)
    show("first launch, cached and cold", lambda: first_launch(cached), lambda: first_launch(kernel_of(stage, 5)))
    for label, is_chain in (("queued commands", False), ("commands in a chain of events", True)):
        show(f"10^4 and 10^5 {label}", lambda: held_back(10**4, is_chain), lambda: held_back(10**5, is_chain))
    for name in ("nbody", "mandelbrot", "hash_rounds"):
        show(f"{name} on two cores and one", lambda: on_cores(name, 2), lambda: on_cores(name, 1))
    before = time.process_time()
    time.sleep(2)
    print(f"CPU time of an idle context in 2 s: {1000 * (time.process_time() - before):.2f} ms")


if __name__ == "__main__":
    main()
