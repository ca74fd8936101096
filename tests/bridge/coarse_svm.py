"""Uses coarse-grained SVM in each way on the first device, and on the last one of the same context."""
import ctypes

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices())
first, last = (cl.CommandQueue(context, device) for device in (context.devices[0], context.devices[-1]))
program = cl.Program(context, """
kernel void add(global int* p, int n) { p[get_global_id(0)] += n; }
kernel void follow(global ulong* table) { ((global int*)table[0])[get_global_id(0)] += 1000; }""").build()
add, add_to_buffer, follow = program.add, program.add, program.follow
library = ctypes.CDLL("libOpenCL.so.1")


def allocate(size):
    return cl.SVMAllocation(context, size, 0, cl.svm_mem_flags.READ_WRITE)


def view(allocation, dtype=np.int32):
    return np.frombuffer((ctypes.c_char * allocation.size).from_address(allocation.svm_ptr), dtype)


def expect(what, allocation, values):
    copied = np.empty(256, np.int32)
    cl.enqueue_copy(first, copied, allocation)
    with cl.SVM(view(allocation)).map_ro(first) as mapped:
        assert np.array_equal(mapped, values) and np.array_equal(copied, values), what
    first.finish()
    print(what, end=" ")


numbers = np.arange(256, dtype=np.int32)
cells, other, table = allocate(1024), allocate(1024), allocate(8)
with cl.SVM(view(cells)).map_rw(first) as mapped:
    mapped[:] = numbers
add(first, (256,), None, cells, np.int32(1))
expect("launch", cells, numbers + 1)

add(last, (256,), None, cells, np.int32(2)).wait()
expect("last", cells, numbers + 3)

for queue, value in ((first, 7), (last, 8)):
    cl.enqueue_svm_memfill(queue, other, np.int32(value)).wait()
    expect("fill", other, np.full(256, value))
cl.enqueue_copy(last, other, cells)
expect("copy", other, numbers + 3)

cl.enqueue_copy(first, table, np.uint64([cells.svm_ptr]))
pointers = (ctypes.c_void_p * 1)(cells.svm_ptr)
assert library.clSetKernelExecInfo(ctypes.c_void_p(follow.int_ptr), 0x11B6, ctypes.c_size_t(8), pointers) == 0
follow(first, (256,), None, table)
expect("indirect", cells, numbers + 1003)

buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=view(other))
add_to_buffer(first, (256,), None, buffer, np.int32(10))
add(first, (256,), None, other, np.int32(100)).wait()
add_to_buffer(last, (256,), None, buffer, np.int32(1000)).wait()
copied = np.empty(256, np.int32)
cl.enqueue_copy(first, copied, buffer)
mapped, _ = cl.enqueue_map_buffer(first, buffer, cl.map_flags.READ, 0, (256,), np.int32)
assert np.array_equal(mapped, numbers + 1113) and np.array_equal(copied, mapped)
mapped.base.release(first)
expect("buffer", other, numbers + 1113)
