#include "compiler/analysis/shapes.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>

#include "compiler/primitives.hpp"
#include "compiler/sub_groups/exchange.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Whether it may give each work-item something else, even from the same operands.
bool isSourceOfDivergence(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    return !load->isSimple() || isa<AllocaInst>(getUnderlyingObject(load->getPointerOperand()));
  }
  return instruction.mayReadOrWriteMemory();
}

}  // namespace

ShapeAnalysis::ShapeAnalysis(Function& function, ShapeMap arguments, bool largeRange)
    : dominators_(function),
      loops_(dominators_),
      schedule_(function, loops_, dominators_),
      shapes_(std::move(arguments)),
      largeRange_(largeRange) {
  const ReversePostOrderTraversal<Function*> traversal(&function);
  const SmallVector<BasicBlock*> order(traversal.begin(), traversal.end());
  // The first pass assumes that all branches are uniform. A shape that changes later becomes varying and stays so,
  // which is why the iteration ends.
  propagate(order);
  do {
    schedule_.update([&](const BasicBlock& block) {
      const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
      return branch && branch->isConditional() && !of(branch->getCondition()).isUniform();
    });
  } while (propagate(order));
}

bool ShapeAnalysis::propagate(ArrayRef<BasicBlock*> order) {
  bool changed = false;
  for (const BasicBlock* block : order) {
    for (const Instruction& instruction : *block) {
      if (instruction.getType()->isVoidTy() || of(&instruction).isVarying()) continue;
      const auto* phi = dyn_cast<PHINode>(&instruction);
      const Shape shape = phi ? shapeOfPhi(*phi) : shapeOfOperation(instruction);
      Shape& known = shapes_.try_emplace(&instruction, shape).first->second;
      if (known == shape) continue;
      known = Shape::varying();
      changed = true;
    }
  }
  return changed;
}

Shape ShapeAnalysis::shapeOfPhi(const PHINode& phi) const {
  if (schedule_.merges(*phi.getParent())) return Shape::varying();
  std::optional<Shape> common;
  for (const Value* incoming : phi.incoming_values()) {
    const bool unvisited = isa<Instruction>(incoming) && !shapes_.contains(incoming);
    if (unvisited || isa<UndefValue>(incoming)) continue;
    if (common && *common != of(incoming)) return Shape::varying();
    common = of(incoming);
  }
  return common.value_or(Shape::uniform());
}

Shape ShapeAnalysis::shapeOfOperation(const Instruction& instruction) const {
  if (isCallOf(instruction, Primitive::LaneIndex)) return {1};
  if (isCallOf(instruction, Primitive::AllLanes)) return Shape::uniform();
  if (isSourceOfDivergence(instruction)) {
    const std::optional<Exchange> exchange = Exchange::of(instruction);
    return exchange && exchange->isUniform(of(exchange->operand).isUniform()) ? Shape::uniform() : Shape::varying();
  }
  if (all_of(instruction.operand_values(), [&](const Value* operand) { return of(operand).isUniform(); })) {
    return Shape::uniform();
  }
  return {linearStride(instruction, [&](const Value* value) { return of(value).stride; }, largeRange_)};
}

}  // namespace clarify::compiler
