#pragma once

#include <cstdint>
#include <span>

#include "report/call_site.hpp"

namespace clarify {

/// Returns the location of the first return address that is not in Clarify, in the loader or in a header such as
/// opencl.hpp. Files and lines come from elfutils' libdw, if that is installed.
std::optional<HostPlace> applicationPlaceIn(std::span<const uintptr_t> frames);

/// Whether the OpenCL call came directly from the program's executable file, and not from a shared library.
bool isCalledByExecutable(std::span<const uintptr_t> frames);

}  // namespace clarify
