"""One job, shared by all devices of one context, however unlike they are.

    clarify run --gpus -- python3 examples/split_job.py

Each device takes the next part of the numbers when it has finished its last, so the faster one does more.
"""
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pyopencl as cl

PARTS, PER_PART = 64, 16384
SOURCE = """
kernel void collatz(global const uint* starts, global uint* steps) {
  uint count = 0;
  for (ulong n = starts[get_global_id(0)]; n > 1; ++count) n = n % 2 ? 3 * n + 1 : n / 2;
  steps[get_global_id(0)] = count;
}"""


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices())
    program = cl.Program(context, SOURCE).build()
    numbers = np.arange(PARTS * PER_PART, dtype=np.uint32)
    starts = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    steps = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, numbers.nbytes)

    def work(device: cl.Device, kernel: cl.Kernel, parts: Iterator[int]) -> int:
        queue, count = cl.CommandQueue(context, device), 0
        for part in parts:
            # Devices that write at the same time need a sub-buffer each.
            place = slice(4 * PER_PART * part, 4 * PER_PART * (part + 1))
            kernel(queue, (PER_PART,), None, starts[place], steps[place]).wait()
            count += 1
        return count

    devices = context.devices
    rest = iter(range(len(devices), PARTS))
    with ThreadPoolExecutor(len(devices)) as threads:
        jobs = [threads.submit(work, device, cl.Kernel(program, "collatz"), chain([first], rest))
                for first, device in enumerate(devices)]
    for device, job in zip(devices, jobs):
        print(f"{job.result():3} of {PARTS} parts on {device.name}")

    result = np.empty_like(numbers)
    cl.enqueue_copy(cl.CommandQueue(context), result, steps)
    assert np.array_equal(result[2::2], result[1:len(result) // 2] + 1)
    print(f"Below {len(result)}, {result.argmax()} takes the most steps: {result.max()}")


if __name__ == "__main__":
    main()
