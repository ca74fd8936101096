#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"

namespace clarify::compiler {

/// A copy of the item function in the form that the vectoriser takes. Unless the layout packs vector types, their
/// arithmetic is split into scalars.
llvm::Function& copyForWidening(llvm::Function& item, const LaneLayout& layout, Optimizer& optimizer);

}  // namespace clarify::compiler
