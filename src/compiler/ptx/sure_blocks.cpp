#include "compiler/ptx/sure_blocks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/checks/screen_calls.hpp"
#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"
#include "protocol/guard_abi.hpp"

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

/// Makes a block compute its offsets and conditions again, from narrow values, so that they need not be kept for it.
class Recomputation {
 public:
  /// Adding a zero that no compiler knows keeps them from merging the two computations again.
  Recomputation(BasicBlock& block, const Entry& entry)
      : block_(block),
        builder_(&block, block.begin()),
        zero_(entry.readWord(builder_, offsetof(GuardedLaunch, zero))) {}

  void run() {
    constexpr unsigned kDepth = 8;
    for (Instruction* user : to_vector(make_pointer_range(make_range(builder_.GetInsertPoint(), block_.end())))) {
      builder_.SetInsertPoint(user);
      for (Use& operand : user->operands()) operand = again(operand, kDepth);
    }
  }

 private:
  Value* again(Value* value, unsigned depth) {
    auto* original = dyn_cast<Instruction>(value);
    Type* type = value->getType();
    if (!original || original->getParent() == &block_ || !type->isIntOrPtrTy() ||
        original->hasMetadata(LLVMContext::MD_invariant_load))
      return value;
    if (Value* known = copies_.lookup(value)) return known;
    const bool isNarrow = type->isIntegerTy() && !type->isIntegerTy(1) && !type->isIntegerTy(64);
    if (isNarrow || depth == 0 || original->mayReadFromMemory() || !isSafeToSpeculativelyExecute(original) ||
        isa<FreezeInst>(original)) {
      if (type->isPointerTy() || type->isIntegerTy(1)) return value;
      return copies_[value] = builder_.CreateAdd(value, builder_.CreateZExtOrTrunc(zero_, type));
    }
    Instruction* copy = original->clone();
    for (Use& operand : copy->operands()) operand = again(operand, depth - 1);
    return copies_[value] = builder_.Insert(copy);
  }

  BasicBlock& block_;
  Builder builder_;
  Value* zero_;
  DenseMap<Value*, Value*> copies_;
};

/// Lists the block's faults in private memory, for a loop after it to note, so that little lives across the call.
void noteFaultsAfter(BasicBlock& block, AllocaInst& list) {
  Builder builder(block.getContext());
  const auto entryAt = [&](Value* index, unsigned word) {
    return builder.CreateGEP(list.getAllocatedType(), &list, {index, builder.getInt32(word)});
  };
  Value* none = builder.getInt64(UINT64_MAX);
  uint32_t count = 0;
  for (Instruction& fault : make_early_inc_range(block)) {
    if (!isCallOf(fault, Primitive::FaultIf)) continue;
    builder.SetInsertPoint(&fault);
    Value* number =
        builder.CreateSelect(fault.getOperand(0), builder.CreateZExt(fault.getOperand(1), none->getType()), none);
    builder.CreateStore(number, entryAt(builder.getInt32(count), 0));
    builder.CreateStore(fault.getOperand(2), entryAt(builder.getInt32(count++), 1));
    fault.eraseFromParent();
  }
  if (count > cast<ConstantInt>(list.getArraySize())->getZExtValue()) list.setOperand(0, builder.getInt32(count));
  const auto [body, index] = SplitBlockAndInsertSimpleForLoop(builder.getInt32(count), block.getTerminator());
  builder.SetInsertPoint(body);
  Value* number = builder.CreateLoad(none->getType(), entryAt(index, 0));
  Value* offset = builder.CreateLoad(none->getType(), entryAt(index, 1));
  Value* isFault = builder.CreateICmpNE(number, none);
  emitFaultIf(builder, isFault, builder.CreateTrunc(number, builder.getInt32Ty()), offset);
  LLVMContext& context = block.getContext();
  body->getParent()->getTerminator()->setMetadata(
      LLVMContext::MD_loop,
      makePostTransformationMetadata(context, nullptr, {},
                                     {MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))}));
}

/// LLVM would compare the largest offset instead, which takes twice the instructions.
Value* anyOf(Builder& builder, ArrayRef<Value*> conditions) {
  Type* truth = builder.getInt1Ty();
  InlineAsm* either = InlineAsm::get(FunctionType::get(truth, {truth, truth}, false), "or.pred $0, $1, $2;", "=b,b,b",
                                     /*hasSideEffects=*/false);
  Value* any = builder.CreateFreeze(conditions.front());
  for (Value* condition : conditions.drop_front()) {
    CallInst* call = builder.CreateCall(either, {any, builder.CreateFreeze(condition)});
    call->setDoesNotAccessMemory();
    any = call;
  }
  return any;
}

void addSureCopy(const Stretch& stretch, const Entry& entry, AllocaInst& list) {
  Instruction* end = endOf(stretch);
  BasicBlock* head = stretch.first->getParent();
  BasicBlock* tail = head->splitBasicBlock(end);
  BasicBlock* guarded = head->splitBasicBlock(stretch.first);
  ValueToValueMapTy copies;
  BasicBlock* sure = CloneBasicBlock(guarded, copies, ".sure", head->getParent());
  Builder builder(head->getTerminator());
  for (Value* condition : stretch.conditions) copies[condition] = builder.getFalse();
  remapInstructionsInBlocks({sure}, copies);
  builder.CreateCondBr(anyOf(builder, stretch.conditions.getArrayRef()), guarded, sure,
                       MDBuilder(head->getContext()).createUnlikelyBranchWeights());
  head->getTerminator()->eraseFromParent();
  for (Instruction& original : *guarded) {
    if (!original.isUsedOutsideOfBlock(guarded)) continue;
    PHINode* merged = Builder(tail, tail->begin()).CreatePHI(original.getType(), 2);
    original.replaceUsesOutsideBlock(merged, guarded);
    merged->addIncoming(&original, guarded);
    merged->addIncoming(copies[&original], sure);
  }
  if (stretch.conditions.size() == 1) return;
  // The registers of the guarded copy are set aside even if it never runs, and fewer work-items then run at once.
  Recomputation(*guarded, entry).run();
  noteFaultsAfter(*guarded, list);
}

}  // namespace

void addSureBlocks(const Entry& entry) {
  Function& function = entry.function();
  Builder builder(&function.front(), function.front().begin());
  AllocaInst* list = builder.CreateAlloca(ArrayType::get(builder.getInt64Ty(), 2));
  for (BasicBlock* block : to_vector(make_pointer_range(function))) {
    const std::vector<Stretch> stretches = findStretches(*block);
    // The last comes first, so that each of the others ends before it.
    for (const Stretch& stretch : reverse(stretches)) addSureCopy(stretch, entry, *list);
  }
}

}  // namespace clarify::compiler::ptx
