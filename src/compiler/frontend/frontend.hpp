#pragma once

#include <llvm/IR/Module.h>

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// The file name that diagnostics give to the program's own source.
inline constexpr llvm::StringLiteral kSourceName = "<source>";
/// The folder that embedded headers appear in.
inline constexpr llvm::StringLiteral kEmbeddedFolder = "/<embedded>/";

/// Compiles OpenCL C to unoptimised spir64 IR, and returns null on an error. It writes diagnostics to `reply`, and
/// records the included files and the preprocessor's conditions in `unit`. A checked build adds to `warnings`.
std::unique_ptr<llvm::Module> compileUnit(SourceUnit& unit, const BuildRequest& request, llvm::LLVMContext& context,
                                          BuildReply& reply, std::vector<SourceWarning>& warnings);

}  // namespace clarify::compiler
