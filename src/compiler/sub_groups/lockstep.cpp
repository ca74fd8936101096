#include "compiler/sub_groups/lockstep.hpp"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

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
  return call && convergentKind(builtinName(*call)) == SiteKind::Barrier;
}

class LockstepKeeper {
 public:
  /// Returns whether the function may write shared memory, also through its calls.
  bool visit(Function& function, bool isKernel) {
    if (function.isDeclaration() || isOfLibrary(function)) return false;
    if (const auto known = writes_.find(&function); known != writes_.end()) return known->second;
    Intervals intervals;
    for (BasicBlock& block : function) scan(block, intervals);
    for (BasicBlock& block : function) {
      for (const BasicBlock* successor : successors(&block))
        intervals.joined.join(intervals.ends[&block].second, intervals.ends[successor].first);
    }
    DenseSet<unsigned> written;
    for (const unsigned segment : intervals.writing) written.insert(intervals.joined.findLeader(segment));
    for (const auto& [access, segment] : intervals.steps) {
      // The barriers and the writes around another function are not known.
      if (isKernel && !written.contains(intervals.joined.findLeader(segment))) continue;
      Builder builder(access);
      emitMeeting(builder);
    }
    return writes_[&function] = !written.empty();
  }

 private:
  /// A segment is a part of a block without a barrier. Those that follow each other are joined into intervals.
  struct Intervals {
    unsigned addSegment() { return joined.grow(++segments), segments - 1; }

    IntEqClasses joined;
    unsigned segments = 0;
    DenseMap<const BasicBlock*, std::pair<unsigned, unsigned>> ends;  ///< The first and the last segment.
    std::vector<unsigned> writing;
    std::vector<std::pair<Instruction*, unsigned>> steps;  ///< The accesses that need a meeting, and their segments.
  };

  void scan(BasicBlock& block, Intervals& intervals) {
    const unsigned first = intervals.addSegment();
    unsigned segment = first;
    // The order of reads does not matter, so a run of them needs one meeting.
    bool isReading = false;
    for (Instruction& instruction : block) {
      const Access access = sharedAccessOf(instruction);
      if (access == Access::Write || (access == Access::Read && !isReading))
        intervals.steps.emplace_back(&instruction, segment);
      auto* call = dyn_cast<CallInst>(&instruction);
      const bool callsWriter = call && call->getCalledFunction() && visit(*call->getCalledFunction(), false);
      if (access == Access::Write || callsWriter) intervals.writing.push_back(segment);
      if (access != Access::None || callsWriter) isReading = access == Access::Read;
      if (!isGroupBarrier(instruction)) continue;
      segment = intervals.addSegment();
      isReading = false;
    }
    intervals.ends[&block] = {first, segment};
  }

  DenseMap<const Function*, bool> writes_;
};

}  // namespace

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
