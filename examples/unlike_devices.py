"""One program for two unlike devices. Its kernel takes doubles on one and floats on the other, so it cannot be made.

    clarify run --as nvidia-gtx660ti,mali-g610 python3 examples/unlike_devices.py

The report shows both signatures. Give the kernel one signature, and both devices run it.
"""
import numpy as np
import pyopencl as cl

SOURCE = """
#ifdef cl_khr_fp64
typedef double real;
#else
typedef float real;
#endif
kernel void scale(global float* values, real factor) { values[get_global_id(0)] *= factor; }
"""


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices())
    scale = cl.Kernel(cl.Program(context, SOURCE).build(), "scale")
    values = np.ones(64, np.float32)
    cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    for device in context.devices:
        queue = cl.CommandQueue(context, device)
        scale(queue, values.shape, None, cells, np.float32(3))
        cl.enqueue_copy(queue, values, cells)
    print(f"After {len(context.devices)} devices, every value is {values.max():g}.")


if __name__ == "__main__":
    main()
