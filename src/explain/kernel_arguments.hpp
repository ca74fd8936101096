#pragma once

#include <CL/cl.h>

#include <string_view>

// A repair launches a kernel of another build, so under --repair the calls that set up each kernel are kept, to be made
// again. Each function is for a call that the driver has accepted, and does nothing without that option.

namespace clarify::explain {

void keepArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value);
void keepSvmArgument(cl_kernel kernel, cl_uint index, const void* pointer);
void keepExecutionInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value);
void keepForClone(cl_kernel original, cl_kernel clone);
/// A function that the application has looked up by name may set arguments in other ways.
void noteSetterLookUp(std::string_view name);

/// Makes those calls on `copy`. Throws rewrite::Declined if they are not all known.
cl_int copyArguments(cl_kernel original, cl_kernel copy);

}  // namespace clarify::explain
