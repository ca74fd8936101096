#pragma once

#include "compiler/vectorizer/access_planner.hpp"

// Remarks are lines for a build log that say how a kernel is vectorised.

namespace clarify::compiler {

/// One line with the width and the axis, or with the reason for width 1.
std::string remarkOnLanes(const std::string& kernel, const Plan& plan, const Variant& variant, bool hasVectorTypes);

/// A line for each branch, loop and access that has a source location. If the vector form was rejected, only what made
/// it costly is listed.
std::string remarksOnLines(const LaneAnalysis& analysis, llvm::ArrayRef<AccessPlan> plans, bool isRejected);

}  // namespace clarify::compiler
