#include "compiler/kernel_remarks.hpp"

#include "compiler/stages.hpp"
#include "compiler/vectorizer/remarks.hpp"

namespace clarify::compiler {

std::string remarksOn(Compilation& compilation) {
  compilation.keepsSourceLines = true;
  runStages(compilation, "plan-lanes");
  std::string verdict = remarkOnLanes(compilation.kernel.name, compilation.plan, compilation.variant);
  // To show what a rejected vector form would have cost, planning goes on as if it had been chosen.
  const std::optional<LaneChoice> rejected = compilation.plan.rejected;
  if (rejected) {
    compilation.dropCaches();
    compilation.plan = {.choice = *rejected, .joinsElements = rejected->packsVectors};
  }
  if (compilation.plan.choice.lanes == 1) return verdict;
  runStages(compilation, "plan-accesses");
  return verdict + remarksOnLines(compilation.laneAnalysis(), compilation.plan.accesses, rejected.has_value());
}

}  // namespace clarify::compiler
