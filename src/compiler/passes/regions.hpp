#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/private_memory.hpp"

namespace clarify::compiler {

/// Turns a function for one vector of work-items into one for a whole group. It is cut at its barriers into regions,
/// and each region is put in a loop over the group's vectors. No code is duplicated. Afterwards the LocalId and Frame
/// parameters are unused.
void formRegions(llvm::Function& function, const LaneLayout& layout, Frame& frame, Optimizer& optimizer);

}  // namespace clarify::compiler
