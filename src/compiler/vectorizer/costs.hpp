#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"
#include "compiler/vectorizer/shapes.hpp"

// Costs are rough counts of the issue slots that a simple instruction takes.

namespace clarify::compiler {

/// The vector registers that so many values of the type fill. At least 1.
double registersFor(llvm::Type* type, unsigned copies, const Target& target);

/// For one work-item at width 1.
double scalarCost(llvm::Function& item, const Target& target);

/// For one vector of work-items. `shapes` are those of a function from copyForWidening.
double wideCost(const ShapeAnalysis& shapes, const LaneLayout& layout, const Target& target);

}  // namespace clarify::compiler
