#pragma once

#include "compiler/passes/optimizer.hpp"
#include "compiler/vectorizer/access_planner.hpp"

namespace clarify::compiler {

/// Creates a function with the item function's type that runs a whole vector of work-items. Its LocalId is that of the
/// first lane. Barriers stay calls, which a vector makes once. Throws std::runtime_error if the plans do not fit.
llvm::Function& vectorize(llvm::Function& item, LaneAnalysis& analysis, llvm::ArrayRef<AccessPlan> plans,
                          const Target& target, Optimizer& optimizer);

}  // namespace clarify::compiler
