#include "compiler/vectorizer/spin_loops.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

bool mayObserveOtherItems(const Instruction& instruction) {
  if (const auto* fence = dyn_cast<FenceInst>(&instruction)) return fence->getSyncScopeID() != SyncScope::SingleThread;
  return (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty();
}

/// Whether the value depends only on the number of iterations so far. A phi inside the loop's body does not, since it
/// depends on the path that the iteration took.
bool isCounted(const Value& value, const Loop& loop, const ShapeAnalysis& shapes, SmallPtrSetImpl<const Value*>& seen) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || !loop.contains(instruction) || !shapes.of(&value).isVarying() || !seen.insert(&value).second)
    return true;
  if (instruction->mayReadFromMemory() || (isa<PHINode>(value) && instruction->getParent() != loop.getHeader()))
    return false;
  return all_of(instruction->operand_values(),
                [&](const Value* operand) { return isCounted(*operand, loop, shapes, seen); });
}

bool endsByCounting(const Loop& loop, const ShapeAnalysis& shapes) {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  SmallPtrSet<const Value*, 32> seen;
  return all_of(exiting, [&](const BasicBlock* block) {
    return shapes.dominators().dominates(block, loop.getLoopLatch()) &&
           isCounted(*cast<BranchInst>(block->getTerminator())->getCondition(), loop, shapes, seen);
  });
}

/// Whether the loop computes one of the values from an instruction that passes the test.
bool comesFrom(SetVector<const Value*> causes, const Loop& loop, function_ref<bool(const Instruction&)> test) {
  for (size_t next = 0; next < causes.size(); ++next) {
    const auto* cause = dyn_cast<Instruction>(causes[next]);
    if (!cause || !loop.contains(cause)) continue;
    if (test(*cause)) return true;
    causes.insert(cause->value_op_begin(), cause->value_op_end());
  }
  return false;
}

/// Taking a lock, which tries the same values in each round, does not count.
bool makesProgress(const Instruction& instruction, const Loop& loop) {
  const auto followsMemory = [&](const Value* value) {
    return comesFrom({&value, &value + 1}, loop,
                     [](const Instruction& cause) { return isa<LoadInst>(cause) || cause.isAtomic(); });
  };
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return !isa<Constant>(exchange->getNewValOperand()) && followsMemory(exchange->getCompareOperand());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    if (update->getOperation() == AtomicRMWInst::Xchg) return followsMemory(update->getValOperand());
    const auto* term = dyn_cast<Constant>(update->getValOperand());
    return is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, update->getOperation()) &&
           !(term && term->isNullValue());
  }
  // No lane gets ahead of the others in such a loop, however it is compiled.
  if (isCallOf(instruction, kIsMeeting)) return true;
  const auto* store = dyn_cast<StoreInst>(&instruction);
  return store && !isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
}

bool endsByObserving(const Loop& loop) {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  SetVector<const Value*> exits;
  for (const BasicBlock* block : exiting) exits.insert(block->getTerminator());
  return comesFrom(std::move(exits), loop, mayObserveOtherItems);
}

}  // namespace

bool hasWaitingLoop(Function& item) {
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  return any_of(loops.getLoopsInPreorder(), [](const Loop* loop) {
    const auto progresses = [&](const Instruction& instruction) { return makesProgress(instruction, *loop); };
    return none_of(loop->blocks(), [&](const BasicBlock* block) { return any_of(*block, progresses); }) &&
           endsByObserving(*loop);
  });
}

bool mayHaveSpinLoop(const ShapeAnalysis& shapes) {
  return any_of(shapes.loops().getLoopsInPreorder(), [&](const Loop* loop) {
    return any_of(loop->blocks(), [](const BasicBlock* block) { return any_of(*block, mayObserveOtherItems); }) &&
           !endsByCounting(*loop, shapes);
  });
}

bool mayAwaitOtherGroups(const Function& item) {
  const auto mayObserveOtherGroups = [](const Instruction& instruction) {
    const auto isLocal = [](const Value* operand) {
      return operand->getType()->isPointerTy() && operand->getType()->getPointerAddressSpace() == kLocalSpace;
    };
    return mayObserveOtherItems(instruction) && none_of(instruction.operand_values(), isLocal);
  };
  for (auto cycle = scc_begin(&item); !cycle.isAtEnd(); ++cycle) {
    if (cycle.hasCycle() &&
        any_of(*cycle, [&](const BasicBlock* block) { return any_of(*block, mayObserveOtherGroups); }))
      return true;
  }
  return false;
}

bool mayObserveSchedule(const Function& item) { return any_of(instructions(item), mayObserveOtherItems); }

}  // namespace clarify::compiler
