#pragma once

#include <CL/cl.h>

// These are from cl_nv_create_buffer, which has no public header.

namespace clarify::bridge {

using CreateBufferNv = cl_mem(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
inline constexpr cl_bitfield kLocatedOnHost = 1;

}  // namespace clarify::bridge
