#pragma once

#include <llvm/IR/Module.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// Each kernel becomes a shared object of its own, so variables that kernels share live in a block that the driver
/// owns. This gives them their offsets, records the sizes in `result`, and adds the kernel that initialises them.
void layOutProgramVariables(llvm::Module& program, Module& result);

/// That kernel, which is made empty when it is first asked for.
llvm::Function& initializerOf(llvm::Module& program);

/// The variable's place in that block, if it has one.
std::optional<uint64_t> programVariableOffset(const llvm::GlobalVariable& variable);

}  // namespace clarify::compiler
