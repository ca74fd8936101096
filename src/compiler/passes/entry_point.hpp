#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Wraps a function for one group in the KernelEntry that the driver calls, which is then all the module exports.
llvm::Function& createEntryPoint(llvm::Function& group, const KernelInfo& info,
                                 const std::array<uint32_t, 3>& groupSize);

/// Loads a kernel argument from the LaunchBlock, in the form that an item function takes.
llvm::Value* kernelArgument(Builder& builder, llvm::Value* launch, llvm::Value* localMemory, const Parameter& parameter,
                            llvm::Type* type);

/// The most instructions that a call of the function runs, or 0 if a loop or a call of the driver hides that.
uint64_t boundOnWork(llvm::Function& function);

}  // namespace clarify::compiler
