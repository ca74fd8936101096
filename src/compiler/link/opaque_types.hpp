#pragma once

#include <llvm/IR/Module.h>

namespace clarify::compiler {

/// An image is a pointer to its ImageArgument together with its packed format. The format travels as a value so that
/// inlining folds it.
llvm::StructType* imageType(llvm::LLVMContext& context);

/// Replaces what only SPIR understands: images become imageType, samplers and events 64-bit integers, and every
/// function gets the C calling convention.
void lowerOpaqueTypes(llvm::Module& program);

}  // namespace clarify::compiler
