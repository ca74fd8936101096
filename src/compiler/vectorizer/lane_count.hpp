#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// How often a block is taken to run.
double weightOf(const llvm::BasicBlock& block, const llvm::LoopInfo& loops);

/// The first dimension in which the group is more than one work-item wide.
unsigned chooseLaneDimension(const Variant& variant);

/// Sub-groups reach their barriers one by one, so no vector may span two of them.
unsigned mostLanes(const Variant& variant, bool usesSubGroups);

struct LaneChoice {
  unsigned lanes = 1;
  std::string_view obstacle = "its groups or CLARIFY_LANES allow only one work-item at a time";
};

/// The width that a simple cost model expects to be fastest, which may be 1. `scalarized` is `item` after
/// prepareForWidening.
LaneChoice chooseLaneCount(llvm::Function& item, llvm::Function& scalarized, const LaneLayout& layout,
                           const Target& target);

}  // namespace clarify::compiler
