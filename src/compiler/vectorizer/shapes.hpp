#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/vectorizer/linear.hpp"
#include "compiler/vectorizer/schedule.hpp"

namespace clarify::compiler {

/// How a value differs between the active lanes: not at all, by a constant stride, or in any way.
struct Shape {
  Stride stride;

  static Shape uniform() { return {0}; }
  static Shape varying() { return {}; }
  bool isUniform() const { return stride == 0; }
  bool isVarying() const { return !stride; }
  bool operator==(const Shape&) const = default;
};

/// The parameters that are not uniform.
using Seeds = llvm::DenseMap<const llvm::Value*, Shape>;

/// Finds the shape of each value together with the schedule, since each depends on the other. The function must be in
/// the form that Optimizer::canonicalizeControlFlow gives.
class ShapeAnalysis {
 public:
  ShapeAnalysis(llvm::Function& function, Seeds seeds, bool largeRange);

  Shape of(const llvm::Value* value) const {
    return shapes_.contains(value) ? shapes_.lookup(value) : Shape::uniform();
  }
  const Schedule& schedule() const { return schedule_; }
  const llvm::DominatorTree& dominators() const { return dominators_; }
  const llvm::LoopInfo& loops() const { return loops_; }
  bool largeRange() const { return largeRange_; }

 private:
  bool propagate(llvm::ArrayRef<llvm::BasicBlock*> order);
  Shape shapeOfPhi(const llvm::PHINode& phi) const;
  Shape shapeOfOperation(const llvm::Instruction& instruction) const;

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  Schedule schedule_;
  Seeds shapes_;
  bool largeRange_;
};

/// The shapes of an item function's values across the lanes of one vector.
ShapeAnalysis analyzeLanes(llvm::Function& item, const LaneLayout& layout);

}  // namespace clarify::compiler
