#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"

namespace clarify::compiler {

/// Replaces the item function by one of the same type that runs a vector of work-items. Its LocalId is that of the
/// first lane. Barriers stay calls, which a vector makes once.
llvm::Function& vectorize(llvm::Function& item, const LaneLayout& layout, const Target& target, Optimizer& optimizer);

}  // namespace clarify::compiler
