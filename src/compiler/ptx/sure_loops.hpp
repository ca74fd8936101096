#pragma once

#include <llvm/IR/Function.h>

namespace clarify::compiler::ptx {

/// Gives each innermost loop a copy without the tests that can be made for all its rounds at once, which runs if they
/// all pass. The loops must be in simplified and closed SSA form.
void addSureLoops(llvm::Function& function);

}  // namespace clarify::compiler::ptx
