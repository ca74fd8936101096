#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// Without the parameters. Empty unless the callee is only declared and has a mangled name.
std::string nameOfBuiltin(const llvm::CallInst& call);

/// Calls the overload of one of OpenCL C's functions that takes these images, samplers and signed numbers.
llvm::CallInst* callBuiltin(Builder& builder, llvm::StringRef name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace clarify::compiler
