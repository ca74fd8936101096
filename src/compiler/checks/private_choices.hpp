#pragma once

#include "compiler/ir_support.hpp"

// In a reduction by shuffles, some lanes compare what they took from no lane, choose by the result, and are then
// ignored. A private choice is such a branch: until its sides join, it changes only the work-item's own variables.
// A `select` between such variables is one too, and gives an address that is good either way.

namespace clarify::compiler {

/// Marks the private choices, and makes the values at each join depend on the condition, as those of a `select` do.
void markPrivateChoices(llvm::Function& function);
bool isPrivateChoice(const llvm::Instruction& instruction);

}  // namespace clarify::compiler
