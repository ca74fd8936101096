#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// The first dimension in which the group is more than one work-item wide.
unsigned chooseLaneDimension(const Variant& variant);

/// Sub-groups reach their barriers one by one, so no vector may span two of them.
unsigned mostLanes(const Variant& variant, bool usesSubGroups);

/// The width that a simple cost model expects to be fastest, which may be 1. `scalarized` is `item` after
/// prepareForWidening.
unsigned chooseLaneCount(llvm::Function& item, llvm::Function& scalarized, const LaneLayout& layout,
                         const Target& target);

}  // namespace clarify::compiler
