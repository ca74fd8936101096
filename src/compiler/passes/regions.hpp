#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/private_memory.hpp"

namespace clarify::compiler {

bool hasBarriers(llvm::Function& function);
bool usesSubGroups(llvm::Function& function);

/// Turns a function for one vector of work-items into one for a whole group. It is cut at its barriers into regions,
/// each inside a loop over the group's vectors; no code is duplicated. The LocalId and Frame parameters fall idle.
void formRegions(llvm::Function& function, const LaneLayout& layout, Frame& frame, Optimizer& optimizer);

}  // namespace clarify::compiler
