#pragma once

#include "compiler/compilation.hpp"

namespace clarify::compiler::ptx {

/// Compiles the kernel for an NVIDIA GPU, with its accesses tested. The reply has either the PTX and its tables, or
/// the reason why there can be none. Throws std::runtime_error.
CodeReply makeGuardedCode(Compilation& compilation);

}  // namespace clarify::compiler::ptx
