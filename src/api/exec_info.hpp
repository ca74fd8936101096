#pragma once

#include "runtime/kernel.hpp"

namespace clarify::api {

/// The effect of a valid clSetKernelExecInfo. A vendor's own names have none.
void applyExecInfo(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value);

}  // namespace clarify::api
