#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/module.hpp"

namespace clarify::compiler {

/// Fills in what the kernel does with its groups and its pointers. The built-ins must be linked in.
void describeBehaviour(llvm::Function& kernel, KernelInfo& info);

}  // namespace clarify::compiler
