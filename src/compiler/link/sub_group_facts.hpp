#pragma once

#include <llvm/IR/Function.h>

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// Fills in what the kernel demands of sub-groups, and what it gets on a device with that dialect. Call it after
/// `describeBehaviour`. Throws std::runtime_error if the device lacks the size that the kernel requires.
void describeSubGroups(llvm::Function& kernel, const Dialect& dialect, KernelInfo& info);

}  // namespace clarify::compiler
