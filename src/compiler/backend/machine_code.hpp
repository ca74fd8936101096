#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/CodeGen.h>

#include "compiler/target.hpp"

namespace clarify::compiler {

/// Runs LLVM's back end, and returns an object file or assembly text. Throws std::runtime_error.
std::string emitMachineCode(llvm::Module& module, const Target& target, llvm::CodeGenFileType type, bool isHurried);

}  // namespace clarify::compiler
