"""Prints as JSON what the first device answers to every query: its own, its platform's, its formats and a kernel's."""
import ctypes
import json

import pyopencl as cl

library = ctypes.CDLL("libOpenCL.so.1")
answers = {}


def ask(topic, call, queries, *objects, given=()):
    handles = [ctypes.c_void_p(item.int_ptr) for item in objects]
    for query in queries:
        size = ctypes.c_size_t()
        if call(*handles, query, *given, ctypes.c_size_t(0), None, ctypes.byref(size)) != 0:
            continue
        value = ctypes.create_string_buffer(size.value)
        if size.value == 0 or call(*handles, query, *given, size, value, None) == 0:
            answers[f"{topic} {query:#x}"] = value.raw.hex()


device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
ask("platform", library.clGetPlatformInfo, [0x900, 0x901, 0x902, 0x903, 0x906], device.platform)
ask("device", library.clGetDeviceInfo, [*range(0x1000, 0x1300), *range(0x2000, 0x2100), *range(0x4000, 0x4300)], device)
for kind in range(cl.mem_object_type.IMAGE2D, cl.mem_object_type.IMAGE1D_BUFFER + 1):
    for flags in (cl.mem_flags.READ_ONLY, cl.mem_flags.WRITE_ONLY, cl.mem_flags.READ_WRITE):
        formats = cl.get_supported_image_formats(context, flags, kind)
        formats = [f for f in formats if f.channel_order not in (cl.channel_order.Rx, cl.channel_order.RGx)]
        answers[f"formats {kind:#x} {flags}"] = str(sorted({(f.channel_order, f.channel_data_type) for f in formats}))
kernel = cl.Program(context, """kernel void k(global int* p, local int* more) {
  local int own[64];
  own[get_local_id(0)] = more[get_local_id(0)] = *p;
  barrier(CLK_LOCAL_MEM_FENCE);
  p[get_global_id(0)] = own[p[1]] + more[p[2]];
}""").build().k
kernel.set_arg(1, cl.LocalMemory(1024))
ask("kernel", library.clGetKernelWorkGroupInfo, [*range(0x11B0, 0x11B5), 0x4109], kernel, device)
if {"cl_khr_subgroups", "cl_intel_subgroups"} & set(device.extensions.split()):
    group = (ctypes.c_size_t(ctypes.sizeof(ctypes.c_size_t)), ctypes.byref(ctypes.c_size_t(64)))
    ask("sub-groups", library.clGetKernelSubGroupInfo, [0x2033, 0x2034], kernel, device, given=group)
print(json.dumps(answers))
