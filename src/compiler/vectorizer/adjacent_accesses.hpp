#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Where a work-item loads or stores neighbouring scalars, such as the channels of a pixel, this makes one access of a
/// vector type. Across the lanes that access is often dense where the scalars were not, and otherwise one gather
/// serves them all.
void mergeAdjacentAccesses(llvm::Function& item, const LaneLayout& layout, unsigned longest = 4);

}  // namespace clarify::compiler
