#include "compiler/compilation.hpp"

#include "compiler/vectorizer/access_planner.hpp"

namespace clarify::compiler {

Compilation::Compilation(llvm::Module& module, const Target& target, KernelInfo kernel, Variant variant)
    : module(module), target(target), kernel(std::move(kernel)), variant(std::move(variant)), optimizer(target) {}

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
