#include "compiler/ptx/sure_blocks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler::ptx {
namespace {

using namespace llvm;

/// Each test holds its offset in registers until the branch.
constexpr size_t kMostTogether = 9;

/// Instructions of one block, from a fault on, and the conditions of its faults. Those are all known before it.
struct Stretch {
  Instruction* first;
  SetVector<Value*> conditions;
};

/// Collects in order what the value needs of the instructions from `first` on. False if that cannot all come earlier.
bool collectMovable(Value* value, const Instruction& first, SetVector<Instruction*>& needed) {
  constexpr size_t kMostMoved = 64;
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || instruction->getParent() != first.getParent() || instruction->comesBefore(&first) ||
      needed.contains(instruction))
    return true;
  const bool isPure = instruction->hasMetadata(LLVMContext::MD_invariant_load) ||
                      (!instruction->mayReadFromMemory() && isSafeToSpeculativelyExecute(instruction));
  return isPure && needed.size() < kMostMoved &&
         all_of(
             instruction->operand_values(), [&](Value* operand) { return collectMovable(operand, first, needed); }) &&
         needed.insert(instruction);
}

std::vector<Stretch> findStretches(BasicBlock& block) {
  std::vector<Stretch> stretches;
  bool isOpen = false;
  for (Instruction* instruction : to_vector(make_pointer_range(block))) {
    isOpen &= !isBarrier(*instruction);
    if (!isCallOf(*instruction, Primitive::FaultIf) || isa<Constant>(instruction->getOperand(0))) continue;
    Value* condition = instruction->getOperand(0);
    SetVector<Instruction*> needed;
    const bool joins = isOpen && stretches.back().conditions.size() < kMostTogether &&
                       collectMovable(condition, *stretches.back().first, needed);
    if (joins) {
      for (Instruction* earlier : needed) earlier->moveBefore(stretches.back().first);
    } else {
      stretches.push_back({instruction});
    }
    stretches.back().conditions.insert(condition);
    isOpen = true;
  }
  return stretches;
}

/// The stretch ends with the last instruction that takes one of its conditions.
Instruction* endOf(const Stretch& stretch) {
  Instruction* last = stretch.first;
  for (Instruction* next = last; !next->isTerminator() && !isBarrier(*next); next = next->getNextNode()) {
    if (any_of(next->operand_values(), [&](Value* operand) { return stretch.conditions.contains(operand); }))
      last = next;
  }
  return last->getNextNode();
}

void addSureCopy(const Stretch& stretch) {
  Instruction* end = endOf(stretch);
  BasicBlock* head = stretch.first->getParent();
  BasicBlock* tail = head->splitBasicBlock(end);
  BasicBlock* guarded = head->splitBasicBlock(stretch.first);
  ValueToValueMapTy copies;
  BasicBlock* sure = CloneBasicBlock(guarded, copies, ".sure", head->getParent());
  Builder builder(head->getTerminator());
  Value* isUnsure = builder.getFalse();
  for (Value* condition : stretch.conditions) {
    isUnsure = builder.CreateOr(condition, isUnsure);
    copies[condition] = builder.getFalse();
  }
  remapInstructionsInBlocks({sure}, copies);
  builder.CreateCondBr(builder.CreateFreeze(isUnsure), guarded, sure,
                       MDBuilder(head->getContext()).createUnlikelyBranchWeights());
  head->getTerminator()->eraseFromParent();
  for (Instruction& original : *guarded) {
    if (!original.isUsedOutsideOfBlock(guarded)) continue;
    PHINode* merged = Builder(tail, tail->begin()).CreatePHI(original.getType(), 2);
    original.replaceUsesOutsideBlock(merged, guarded);
    merged->addIncoming(&original, guarded);
    merged->addIncoming(copies[&original], sure);
  }
}

}  // namespace

void addSureBlocks(Function& function) {
  for (BasicBlock* block : to_vector(make_pointer_range(function))) {
    const std::vector<Stretch> stretches = findStretches(*block);
    // The last comes first, so that each of the others ends before it.
    for_each(reverse(stretches), addSureCopy);
  }
}

}  // namespace clarify::compiler::ptx
