#pragma once

#include <llvm/IR/Module.h>

#include "compiler/target.hpp"

namespace clarify::compiler {

/// Generates machine code and links it in this process, so no tool chain is needed. Throws std::runtime_error.
std::string emitSharedObject(llvm::Module& module, const Target& target);

}  // namespace clarify::compiler
