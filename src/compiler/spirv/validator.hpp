#pragma once

#include <optional>

#include "support/spirv_binary.hpp"

namespace clarify::compiler {

/// The first fault that Khronos's validator finds, with its instruction. The validator also rejects modules that real
/// compilers make and that work, so it only explains a failure, and never decides one.
std::optional<std::string> findFault(const spirv::Binary& module);

}  // namespace clarify::compiler
