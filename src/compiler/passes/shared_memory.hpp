#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Replaces local and program-scope variables by addresses in the memory that the driver provides, and the primitives
/// that need the LaunchBlock by loads from it. This comes after optimisation, because alias analysis tells variables
/// apart better than offsets. Returns the bytes of local memory that the kernel needs besides its arguments.
uint64_t bindSharedMemory(llvm::Function& item, const Variant& variant, CheckTables& checks);

/// The value of a primitive that needs nothing but the LaunchBlock. Null for any other call.
llvm::Value* launchPrimitive(Builder& builder, llvm::CallInst& call, llvm::Value* launch);

}  // namespace clarify::compiler
