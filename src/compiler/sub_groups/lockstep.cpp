#include "compiler/sub_groups/lockstep.hpp"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/checks/builtin_calls.hpp"
#include "compiler/primitives.hpp"
#include "compiler/sub_groups/meetings.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

enum class Access : uint8_t { None, Read, Write };

bool isOfLibrary(const Function& function) { return function.getName().starts_with("library."); }

bool mayBeShared(const Value* value) {
  if (!value->getType()->isPointerTy()) return false;
  const unsigned space = getUnderlyingObject(value)->getType()->getPointerAddressSpace();
  return space != kPrivateSpace && space != kConstantSpace;
}

/// A call of the library counts as one access, and the instructions in it as none.
Access sharedAccessOf(const Instruction& instruction) {
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    const Function* callee = call->getCalledFunction();
    const bool isAccess = isa<MemIntrinsic>(call) || (callee && isOfLibrary(*callee));
    return isAccess && any_of(call->args(), mayBeShared) ? Access::Write : Access::None;
  }
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return Access::None;
  if (!mayBeShared(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0))) return Access::None;
  return isa<LoadInst>(instruction) ? Access::Read : Access::Write;
}

bool isGroupBarrier(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && (isCallOf(*call, Primitive::GroupBarrier) || convergentKind(builtinName(*call)) == SiteKind::Barrier);
}

/// Numbers the instructions. Two get the same number if a path without a barrier joins them, in either direction.
DenseMap<const Instruction*, unsigned> findIntervals(Function& function) {
  DenseMap<const Instruction*, unsigned> intervals;
  unsigned segments = 0;
  for (const BasicBlock& block : function) {
    for (const Instruction& instruction : block) {
      if (&instruction == &block.front() || isGroupBarrier(*instruction.getPrevNode())) ++segments;
      intervals[&instruction] = segments - 1;
    }
  }
  IntEqClasses joined(segments);
  for (const BasicBlock& block : function) {
    for (const BasicBlock* successor : successors(&block))
      joined.join(intervals[block.getTerminator()], intervals[&successor->front()]);
  }
  joined.compress();
  for (auto& [instruction, interval] : intervals) interval = joined[interval];
  return intervals;
}

/// What one interval does to one object.
struct Uses {
  void add(Instruction& access, const LoopInfo& loops) {
    // A single `x[i] += y` gives the same in any order, unless it is a race in all.
    const bool isSamePlace = first && first->getParent() == access.getParent() &&
                             !loops.getLoopFor(access.getParent()) && isa<LoadInst>(first) &&
                             getLoadStorePointerOperand(first) == getLoadStorePointerOperand(&access);
    hasSeveral |= first && !isSamePlace;
    hasWrite |= !isa<LoadInst>(access);
    hasPlain |= !access.isAtomic();
    if (!first) first = &access;
  }
  bool mayConflict() const { return hasSeveral && hasWrite && hasPlain; }

  Instruction* first = nullptr;
  bool hasSeveral = false;
  bool hasWrite = false;
  bool hasPlain = false;
};

/// In `s[i] = s[i ^ 1]`, a whole warp reads its structs before it writes any.
void splitCopies(Function& function) {
  for (MemTransferInst* copy : instructionsOf<MemTransferInst>(function)) {
    const auto* bytes = dyn_cast<ConstantInt>(copy->getLength());
    if (!bytes || !mayBeShared(copy->getRawSource()) || !mayBeShared(copy->getRawDest())) continue;
    Builder builder(copy);
    AllocaInst* value = createStackSlot(builder, ArrayType::get(builder.getInt8Ty(), bytes->getZExtValue()));
    value->setAlignment(copy->getSourceAlign().valueOrOne());
    builder.CreateMemCpy(value, value->getAlign(), copy->getRawSource(), value->getAlign(), copy->getLength());
    builder.CreateMemCpy(copy->getRawDest(), copy->getDestAlign(), value, value->getAlign(), copy->getLength());
    copy->eraseFromParent();
  }
}

class LockstepKeeper {
 public:
  /// Returns whether the function may write shared memory, also through its calls.
  bool visit(Function& function, bool isKernel) {
    if (function.isDeclaration() || isOfLibrary(function)) return false;
    if (const auto known = writes_.find(&function); known != writes_.end()) return known->second;
    splitCopies(function);
    const DenseMap<const Instruction*, unsigned> intervals = findIntervals(function);
    DenseSet<unsigned> written;
    std::vector<Instruction*> steps;
    for (BasicBlock& block : function) {
      // The order of reads does not matter, so a run of them needs one meeting.
      bool isReading = false;
      for (Instruction& instruction : block) {
        const Access access = sharedAccessOf(instruction);
        if (access == Access::Write || (access == Access::Read && !isReading)) steps.push_back(&instruction);
        const bool writes = access == Access::Write || callsWriter(instruction);
        if (writes) written.insert(intervals.lookup(&instruction));
        isReading = access == Access::Read || (isReading && !writes && !isGroupBarrier(instruction));
      }
    }
    for (Instruction* access : steps) {
      // The barriers and the writes around another function are not known.
      if (isKernel && !written.contains(intervals.lookup(access))) continue;
      Builder builder(access);
      emitMeeting(builder);
      // LLVM would sink an access into a later block, and so past those of the lanes that take another branch.
      builder.SetInsertPoint(access->getParent()->getTerminator());
      if (!isa<FenceInst>(builder.GetInsertPoint()->getPrevNode()))
        builder.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
    }
    return writes_[&function] = !written.empty();
  }

 private:
  bool callsWriter(Instruction& instruction) {
    auto* call = dyn_cast<CallInst>(&instruction);
    return call && call->getCalledFunction() && visit(*call->getCalledFunction(), false);
  }

  DenseMap<const Function*, bool> writes_;
};

}  // namespace

bool mayRelyOnLockstep(Function& inlined) {
  const DenseMap<const Instruction*, unsigned> intervals = findIntervals(inlined);
  const DominatorTree dominators(inlined);
  const LoopInfo loops(dominators);
  std::map<std::pair<unsigned, const Value*>, Uses> uses;
  for (Instruction& access : instructions(inlined)) {
    if (sharedAccessOf(access) == Access::None) continue;
    if (isa<StoreInst>(access) && access.isVolatile() && !access.isAtomic()) return true;
    SmallVector<const Value*> objects;
    for (const Use& operand : isa<StoreInst>(access) ? drop_begin(access.operands()) : access.operands()) {
      if (mayBeShared(operand)) getUnderlyingObjects(operand, objects, nullptr, /*MaxLookup=*/0);
    }
    for (const Value* object : objects) {
      if (isCallOf(*object, Primitive::ExchangeArea) || isa<AllocaInst>(object)) continue;
      // Nothing is known of a pointer that comes from memory.
      if (!isa<Argument, GlobalVariable>(object)) return true;
      Uses& ofObject = uses[{intervals.lookup(&access), object}];
      ofObject.add(access, loops);
      if (ofObject.mayConflict()) return true;
    }
  }
  return false;
}

void meetBeforeSharedAccesses(Function& item) {
  for (Function* function : reachableFunctions(item)) {
    // `restrict` would let LLVM carry a value over a meeting, after which a neighbour has changed it.
    if (function->isDeclaration()) continue;
    for (Argument& argument : function->args()) {
      if (!argument.onlyReadsMemory()) argument.removeAttr(Attribute::NoAlias);
    }
  }
  for (CallInst* kernel : instructionsOf<CallInst>(item)) LockstepKeeper().visit(*kernel->getCalledFunction(), true);
}

}  // namespace clarify::compiler
