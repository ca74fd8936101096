#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Points local and program-scope variables, and the primitives that need the LaunchBlock, at what the driver
/// provides. It comes after optimisation, which tells variables apart better than offsets. Gives the bytes of local
/// memory that the kernel needs besides its arguments.
uint64_t bindSharedMemory(llvm::Function& item, const Variant& variant);

}  // namespace clarify::compiler
