"""Sub-devices share a range through global offsets, in a kernel to step through.

    clarify debug -- python3 examples/single_step.py

Then try `next`, `print digits` and `work-items`.
"""
import numpy as np
import pyopencl as cl

COUNT = 1024
SOURCE = """kernel void digit_sum(global int* sums) {
  int number = get_global_id(0), digits = 0;
  for (int rest = number; rest > 0; rest /= 10)
    digits += rest % 10;
  sums[number - get_global_offset(0)] = digits;
}"""


def main() -> None:
    device = cl.get_platforms()[0].get_devices()[0]
    half = device.max_compute_units // 2
    parts = device.create_sub_devices([cl.device_partition_property.EQUALLY, half])[:2] if half else [device]
    context = cl.Context(parts)
    kernel = cl.Program(context, SOURCE).build().digit_sum
    sums = np.empty((len(parts), COUNT // len(parts)), np.int32)
    reads = []
    for index, (part, share) in enumerate(zip(parts, sums)):
        queue, cells = cl.CommandQueue(context, part), cl.Buffer(context, cl.mem_flags.WRITE_ONLY, share.nbytes)
        kernel(queue, share.shape, (64,), cells, global_offset=(index * share.size,))
        reads.append(cl.enqueue_copy(queue, share, cells, is_blocking=False))
    cl.wait_for_events(reads)
    print(f"The digits of all numbers below {COUNT} add up to {sums.sum()}.")


if __name__ == "__main__":
    main()
