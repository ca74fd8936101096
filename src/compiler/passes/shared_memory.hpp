#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Points local and program-scope variables, and the primitives that need the LaunchBlock, at what the driver
/// provides. It comes after optimisation, which tells variables apart better than offsets. Gives the bytes of local
/// memory that the kernel needs besides its arguments.
uint64_t bindSharedMemory(llvm::Function& item, const Variant& variant);

/// The value of a primitive that needs nothing but the LaunchBlock. Null for any other call.
llvm::Value* launchPrimitive(Builder& builder, llvm::CallInst& call, llvm::Value* launch);

}  // namespace clarify::compiler
