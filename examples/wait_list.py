"""One kernel on two queues of a context with three GPUs. A wait list holds an event of another context by mistake.

    clarify run --as nvidia-gtx660ti,nvidia-gtx660ti,nvidia-gtx460 -- python3 examples/wait_list.py
"""
import numpy as np
import pyopencl as cl

SOURCE = "kernel void add(global int* values, int amount) { values[get_global_id(0)] += amount; }"


def main() -> None:
    devices = cl.get_platforms()[0].get_devices()
    context = cl.Context(devices)
    first, second = (cl.CommandQueue(context, device) for device in (devices[0], devices[-1]))
    add = cl.Program(context, SOURCE).build().add
    values = np.zeros(1024, np.int32)
    cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    added = add(first, values.shape, None, cells, np.int32(1))

    stranger = cl.enqueue_marker(cl.CommandQueue(cl.Context(devices)))
    try:
        add(second, values.shape, None, cells, np.int32(2), wait_for=[added, stranger])
    except cl.LogicError as error:
        print(f"All that PyOpenCL can say is: {error}")

    add(second, values.shape, None, cells, np.int32(2), wait_for=[added])
    cl.enqueue_copy(second, values, cells)
    print(f"Without that event, every value is {values.min()}.")


if __name__ == "__main__":
    main()
