#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/module.hpp"

namespace clarify::compiler {

/// Tells LLVM that accesses through different arguments and local variables never meet. Unlike `restrict`, this says
/// nothing of what other work-items do, so barriers and fences keep their effect.
void markSeparateBuffers(llvm::Function& item, const KernelInfo& kernel);

/// Whether markSeparateBuffers has put the two accesses into different objects.
bool areMarkedSeparate(const llvm::Instruction& first, const llvm::Instruction& second);

}  // namespace clarify::compiler
