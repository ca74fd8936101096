#pragma once

#include <cstdint>
#include <span>

#include "report/call_site.hpp"

namespace clarify {

/// The first of the return addresses that is not in Clarify, the loader or a wrapper's header. Files and lines come
/// from elfutils' libdw, where that is installed.
std::optional<HostPlace> applicationPlaceIn(std::span<const uintptr_t> frames);

/// Whether the OpenCL call came directly from the program's executable file, and not from a shared library.
bool isCalledByExecutable(std::span<const uintptr_t> frames);

}  // namespace clarify
