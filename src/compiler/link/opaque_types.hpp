#pragma once

#include <llvm/IR/Module.h>

namespace clarify::compiler {

/// An image is a pointer to its ImageArgument together with its packed format. The format is passed by value, so that
/// it becomes a constant after inlining.
llvm::StructType* imageType(llvm::LLVMContext& context);

/// Replaces SPIR's own types and calling conventions: images become imageType, samplers and events 64-bit integers, and
/// every function gets the C calling convention.
void lowerOpaqueTypes(llvm::Module& program);

}  // namespace clarify::compiler
