#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"

namespace clarify::compiler {

/// A copy of the item function in which scalar operations on the elements of vector types are joined.
TemporaryFunction copyWithJoinedElements(llvm::Function& item, Optimizer& optimizer);

/// A copy of the item function in the form that the vectoriser takes. Unless the layout packs vector types, their
/// arithmetic is split into scalars.
TemporaryFunction copyForWidening(llvm::Function& item, const LaneLayout& layout, Optimizer& optimizer);

/// Makes whichever of those copies the plan calls for. Null if the item function itself is the right one.
TemporaryFunction copyForPlan(llvm::Function& item, const Plan& plan, const Variant& variant, Optimizer& optimizer);

/// For width 1. Null if LLVM can vectorise none of the loops.
TemporaryFunction copyWithVectorizedLoops(llvm::Function& item, Optimizer& optimizer);

}  // namespace clarify::compiler
