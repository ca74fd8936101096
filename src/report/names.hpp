#pragma once

#include <CL/cl.h>

#include <string>

// These functions return the names of OpenCL's constants, as the specification spells them.

namespace clarify {

std::string errorName(cl_int code);
/// Knows channel orders and types, memory object types, and addressing and filter modes.
std::string constantName(cl_uint value);
std::string memoryFlagNames(cl_mem_flags flags);
std::string mapFlagNames(cl_map_flags flags);
std::string allocationFlagNames(cl_bitfield flags);

}  // namespace clarify
