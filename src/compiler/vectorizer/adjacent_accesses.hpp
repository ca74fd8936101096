#pragma once

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {

/// Where a work-item loads or stores neighbouring scalars, such as the channels of a pixel, this makes one access of a
/// vector type. Across lanes, that is then dense where the scalars were not, or takes one gather for all of them.
void mergeAdjacentAccesses(llvm::Function& item, const LaneLayout& layout);

}  // namespace clarify::compiler
