#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"

namespace clarify::compiler {

/// A guard such as `if (x < width)`, or the end of a grid-stride loop, lets whole vectors through except at an edge.
/// This copies the guarded code for those vectors, behind a test that is uniform, so that the copy needs no masks.
void addUnmaskedCopies(llvm::Function& item, const LaneLayout& layout, Optimizer& optimizer);

/// If so, the loop itself seldom runs.
bool hasUnmaskedCopy(const llvm::Loop& loop);

}  // namespace clarify::compiler
