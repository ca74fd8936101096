#pragma once

#include "compiler/analysis/shapes.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"

// The cost model. Its results are in the unit of the target's CostTable.

namespace clarify::compiler {

/// The vector registers that so many values of the type fill. At least 1.
double registersFor(llvm::Type* type, unsigned copies, const Target& target);

/// The cost of one work-item at width 1.
double scalarCost(llvm::Function& item, const Target& target);

/// The cost of one vector of work-items. `shapes` are those of a function from copyForWidening.
double wideCost(const ShapeAnalysis& shapes, const LaneLayout& layout, const Target& target);

}  // namespace clarify::compiler
