#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/private_memory.hpp"
#include "compiler/plan.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

class LaneAnalysis;

/// One variant of one kernel on its way through the stages: the module, and all that the stages tell each other.
class Compilation {
 public:
  /// `module` starts as a linked program.
  Compilation(llvm::Module& module, const Target& target, KernelInfo kernel, Variant variant);
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;
  ~Compilation();

  llvm::Module& module;
  const Target& target;
  const KernelInfo kernel;
  const Variant variant;
  PlanConstraints constraints;
  bool keepsSourceLines = false;  ///< Remarks, debuggers and profilers need them.
  OwnLines ownLines;
  Optimizer optimizer;

  size_t nextStage = 0;  ///< An index into stages().
  /// The function that the next stage works on. In turn it is the kernel, the item function, the function for a vector,
  /// the function for a group, and the entry point.
  llvm::Function* function = nullptr;
  Plan plan;
  Frame frame;
  CodeReply reply;

  LaneLayout layout() const { return {plan.choice, variant}; }

  // The rest saves work between a planning stage and the stage that follows its plan. No result depends on it.
  TemporaryFunction plannedCopy;
  /// Analyses `function`, unless that was done already.
  LaneAnalysis& laneAnalysis();
  void dropCaches();

 private:
  std::unique_ptr<LaneAnalysis> laneAnalysis_;
};

}  // namespace clarify::compiler
