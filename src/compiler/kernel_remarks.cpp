#include "compiler/kernel_remarks.hpp"

#include "compiler/stages.hpp"
#include "compiler/vectorizer/remarks.hpp"

namespace clarify::compiler {
namespace {

/// Only the program's own functions count, before the optimiser has made vectors of its own.
bool usesVectorTypes(const llvm::Function& function) {
  const auto isVector = [](const llvm::Value* value) { return value->getType()->isVectorTy(); };
  return function.getSubprogram() && llvm::any_of(instructions(function), [&](const llvm::Instruction& instruction) {
           return isVector(&instruction) || llvm::any_of(instruction.operand_values(), isVector);
         });
}

}  // namespace

std::string remarksOn(Compilation& compilation) {
  compilation.keepsSourceLines = true;
  runStages(compilation, "isolate");
  const bool hasVectorTypes = llvm::any_of(compilation.module, usesVectorTypes);
  runStages(compilation, "plan-lanes");
  std::string verdict = remarkOnLanes(compilation.kernel.name, compilation.plan, compilation.variant, hasVectorTypes);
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
