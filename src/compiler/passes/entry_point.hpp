#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Wraps a function for one group in the KernelEntry that the driver calls, which is then all the module exports.
llvm::Function& createEntryPoint(llvm::Function& group, const KernelInfo& info, const Variant& variant);

/// The most instructions that a call of the function runs, or 0 if a loop or a call of the driver hides that.
uint64_t boundOnWork(llvm::Function& function);

}  // namespace clarify::compiler
