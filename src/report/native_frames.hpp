#pragma once

#include <cstdint>
#include <span>

#include "report/call_site.hpp"

namespace clarify {

/// Those of the return addresses that lie neither in Clarify nor in the loader.
std::vector<CodeAddress> applicationAddressesIn(std::span<const uintptr_t> frames);

/// The first frame that is not in a header such as opencl.hpp, nor in an installed library that the user's code has
/// called. Files and lines come from elfutils' libdw, if that is installed.
std::optional<HostPlace> nativePlaceIn(std::span<const CodeAddress> addresses);

}  // namespace clarify
