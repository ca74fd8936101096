#include "compiler/checks/conditionals.hpp"

#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Whether running it needlessly can cause no report.
bool isHarmless(const Instruction& instruction) {
  if (isa<FPMathOperator>(instruction) && instruction.hasNoNaNs()) return false;
  return isa<BranchInst, CastInst, CmpInst, SelectInst, UnaryOperator, ExtractElementInst, InsertElementInst>(
             instruction) ||
         (isa<BinaryOperator>(instruction) && !instruction.isIntDivRem());
}

/// In a condition, `&&` and `||` are two branches that share a target. Makes one of them, if `second` is such a branch.
bool mergeWithFirstTest(BasicBlock* second) {
  BasicBlock* first = second->getSinglePredecessor();
  auto* outer = first ? dyn_cast<BranchInst>(first->getTerminator()) : nullptr;
  auto* inner = dyn_cast<BranchInst>(second->getTerminator());
  if (!outer || !inner || !outer->isConditional() || !inner->isConditional() || !all_of(*second, isHarmless))
    return false;
  const bool entersIfTrue = outer->getSuccessor(0) == second;
  BasicBlock* shared = outer->getSuccessor(entersIfTrue ? 1 : 0);
  const auto isIndifferent = [&](const PHINode& phi) {
    return phi.getIncomingValueForBlock(first) == phi.getIncomingValueForBlock(second);
  };
  if (!is_contained(inner->successors(), shared) || !all_of(shared->phis(), isIndifferent)) return false;
  shared->removePredecessor(first, /*KeepOneInputPHIs=*/true);
  Builder builder(inner);
  Value* ifSkipped = builder.getInt1(inner->getSuccessor(0) == shared);
  inner->setCondition(builder.CreateSelect(outer->getCondition(), entersIfTrue ? inner->getCondition() : ifSkipped,
                                           entersIfTrue ? ifSkipped : inner->getCondition()));
  ReplaceInstWithInst(outer, BranchInst::Create(second));
  return MergeBlockIntoPredecessor(second);
}

void flatten(BasicBlock& join) {
  const auto mergeTestsBefore = [](BasicBlock* side) { return any_of(predecessors(side), mergeWithFirstTest); };
  while (any_of(predecessors(&join), mergeTestsBefore)) continue;
  BasicBlock* whenTrue = nullptr;
  BasicBlock* whenFalse = nullptr;
  BranchInst* branch = join.hasNPredecessors(2) ? GetIfCondition(&join, whenTrue, whenFalse) : nullptr;
  if (!branch) return;
  SmallVector<BasicBlock*, 2> sides = {whenTrue, whenFalse};
  erase(sides, branch->getParent());
  if (!all_of(sides, [](const BasicBlock* side) { return all_of(*side, isHarmless); })) return;
  for (BasicBlock* side : sides)
    branch->getParent()->splice(branch->getIterator(), side, side->begin(), side->getTerminator()->getIterator());
  Builder builder(branch);
  for (PHINode& phi : make_early_inc_range(join.phis())) {
    replaceAndErase(phi, builder.CreateSelect(branch->getCondition(), phi.getIncomingValueForBlock(whenTrue),
                                              phi.getIncomingValueForBlock(whenFalse)));
  }
  BasicBlock* start = branch->getParent();
  ReplaceInstWithInst(branch, BranchInst::Create(&join));
  DeleteDeadBlocks(sides);
  // An operator around this one then has a single block for this side.
  if (join.getSinglePredecessor() == start) MergeBlockIntoPredecessor(&join);
}

}  // namespace

std::vector<BasicBlock*> findConditionalOperators(Function& function) {
  std::vector<BasicBlock*> joins;
  for (BasicBlock& block : function) {
    if (!block.phis().empty()) joins.push_back(&block);
  }
  return joins;
}

void mergeTests(Function& function) {
  for (const WeakVH& block : to_vector_of<WeakVH>(make_pointer_range(function))) {
    if (block) mergeWithFirstTest(cast<BasicBlock>(block));
  }
}

void flattenConditionalOperators(ArrayRef<BasicBlock*> joins) {
  for (const WeakVH& join : SmallVector<WeakVH>(joins)) {
    if (join) flatten(*cast<BasicBlock>(join));
  }
}

}  // namespace clarify::compiler
