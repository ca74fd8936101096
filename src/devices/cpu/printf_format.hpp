#pragma once

#include <optional>
#include <span>
#include <string>

#include "protocol/launch_abi.hpp"

namespace clarify::cpu {

/// OpenCL C's printf. Nothing if the format is malformed, or an argument is missing or cannot be what it is printed as.
std::optional<std::string> formatPrintf(std::string_view format, std::span<const PrintArgument> arguments,
                                        const std::byte* values);

}  // namespace clarify::cpu
