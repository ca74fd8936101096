#pragma once

#include <llvm/IR/Argument.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// Fills in what the kernel does with the memory of one argument. The code must be unoptimised, and must not have its
/// built-ins yet, since their bodies take numbers apart.
void describeUses(const llvm::Argument& pointer, Pointee& pointee);

}  // namespace clarify::compiler
