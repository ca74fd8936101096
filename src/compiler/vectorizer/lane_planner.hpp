#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/plan.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

struct PlannedLanes {
  Plan plan;
  /// What copyForPlan would make, if the planner has already made it to estimate its cost.
  TemporaryFunction copy;
  std::vector<LaneChoice> rivals;  ///< As in CodeReply.
};

/// Chooses the width, the axis and the packing that the cost model expects to be fastest. The item function is not
/// changed. Throws std::runtime_error if the constraints hold a plan that the kernel cannot follow.
PlannedLanes planLanes(llvm::Function& item, const KernelInfo& kernel, const Variant& variant,
                       const PlanConstraints& constraints, const Target& target, Optimizer& optimizer);

}  // namespace clarify::compiler
