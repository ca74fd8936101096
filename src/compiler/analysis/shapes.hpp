#pragma once

#include "compiler/analysis/linear.hpp"
#include "compiler/analysis/schedule.hpp"

namespace clarify::compiler {

/// How a value differs between the active lanes: not at all (uniform), by a constant stride (linear), or in any way
/// (varying).
struct Shape {
  Stride stride;

  static Shape uniform() { return {0}; }
  static Shape varying() { return {}; }
  bool isUniform() const { return stride == 0; }
  bool isVarying() const { return !stride; }
  bool operator==(const Shape&) const = default;
};

using ShapeMap = llvm::DenseMap<const llvm::Value*, Shape>;

/// Finds the shape of each value together with the schedule, since each depends on the other. The function must be in
/// the form that Optimizer::canonicalizeControlFlow gives.
class ShapeAnalysis {
 public:
  /// `arguments` has the shapes of the parameters that are not uniform.
  ShapeAnalysis(llvm::Function& function, ShapeMap arguments, bool largeRange);

  Shape of(const llvm::Value* value) const {
    return shapes_.contains(value) ? shapes_.lookup(value) : Shape::uniform();
  }
  const Schedule& schedule() const { return schedule_; }
  const llvm::DominatorTree& dominators() const { return dominators_; }
  const llvm::LoopInfo& loops() const { return loops_; }
  /// LLVM's scalar evolution wants these two without `const`.
  llvm::DominatorTree& dominators() { return dominators_; }
  llvm::LoopInfo& loops() { return loops_; }
  bool largeRange() const { return largeRange_; }

 private:
  bool propagate(llvm::ArrayRef<llvm::BasicBlock*> order);
  Shape shapeOfPhi(const llvm::PHINode& phi) const;
  Shape shapeOfOperation(const llvm::Instruction& instruction) const;

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  Schedule schedule_;
  ShapeMap shapes_;
  bool largeRange_;
};

}  // namespace clarify::compiler
