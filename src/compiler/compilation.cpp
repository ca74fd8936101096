#include "compiler/compilation.hpp"

#include "compiler/vectorizer/access_planner.hpp"
#include "protocol/sub_groups.hpp"

namespace clarify::compiler {
namespace {

/// A variant that was made without a launch, as for remarks, has no size of sub-groups yet.
Variant withSubGroups(Variant variant, const KernelInfo& kernel) {
  if (variant.subGroupSize != 0 || !kernel.usesSubGroups) return variant;
  const auto [x, y, z] = variant.groupSize;
  fitSubGroups(variant, kernel, x != 0 ? GroupSize{x, y, z} : GroupSize{kMaxGroupSize, 1, 1});
  return variant;
}

}  // namespace

Compilation::Compilation(llvm::Module& module, const Target& target, KernelInfo kernel, Variant variant)
    : module(module),
      target(target),
      kernel(std::move(kernel)),
      variant(withSubGroups(std::move(variant), this->kernel)),
      optimizer(target) {}

Compilation::~Compilation() = default;

LaneAnalysis& Compilation::laneAnalysis() {
  if (!laneAnalysis_) laneAnalysis_ = std::make_unique<LaneAnalysis>(*function, layout());
  return *laneAnalysis_;
}

void Compilation::dropCaches() {
  plannedCopy.reset();
  laneAnalysis_.reset();
}

}  // namespace clarify::compiler
