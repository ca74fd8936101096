#pragma once

#include <llvm/IR/Module.h>

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// The file name that diagnostics give to the program's own source.
inline constexpr llvm::StringLiteral kSourceName = "<source>";
/// The folder that embedded headers appear in.
inline constexpr llvm::StringLiteral kEmbeddedFolder = "/<embedded>/";

/// Turns OpenCL C into unoptimised spir64 IR, or gives null. Diagnostics go to `reply`, and the files that were
/// included to `unit`.
std::unique_ptr<llvm::Module> compileUnit(SourceUnit& unit, const BuildRequest& request, llvm::LLVMContext& context,
                                          BuildReply& reply);

}  // namespace clarify::compiler
