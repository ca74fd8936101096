#include "compiler/sub_groups/meetings.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/schedule.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/sub_groups/exchange.hpp"
#include "compiler/sub_groups/lockstep.hpp"
#include "compiler/vectorizer/spin_loops.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr StringLiteral kLockstepAttribute = "clarify.lockstep";
constexpr StringLiteral kAvoidsLockstepAttribute = "clarify.avoids-lockstep";

MDNode* propertiesOf(const Loop& loop) {
  for (const BasicBlock* block : predecessors(loop.getHeader())) {
    MDNode* properties = block->getTerminator()->getMetadata(LLVMContext::MD_loop);
    if (properties && loop.contains(block)) return properties;
  }
  return nullptr;
}

/// Whether the call stands between the first and the last token of the loop.
bool isWrittenInside(const CallInst& call, const Loop& loop) {
  const MDNode* properties = propertiesOf(loop);
  const DILocation* place = call.getDebugLoc();
  if (!properties || !place) return false;
  SmallVector<std::pair<unsigned, unsigned>, 2> ends;
  for (const MDOperand& property : properties->operands()) {
    const auto* end = dyn_cast<DILocation>(property);
    if (end && end->getFile() == place->getFile()) ends.emplace_back(end->getLine(), end->getColumn());
  }
  const std::pair own(place->getLine(), place->getColumn());
  return ends.size() == 2 && ends.front() < own && own < ends.back();
}

class LoopKeeper {
 public:
  /// Returns whether the function has meetings, also through its calls.
  bool visit(Function& function) {
    if (function.isDeclaration()) return isPrimitive(function, kIsMeeting);
    if (const auto known = hasMeetings_.find(&function); known != hasMeetings_.end()) return known->second;
    std::vector<CallInst*> meetings = instructionsOf<CallInst>(function);
    std::erase_if(meetings,
                  [&](CallInst* call) { return !call->getCalledFunction() || !visit(*call->getCalledFunction()); });
    if (!meetings.empty()) {
      keepInLoops(function, meetings);
      meetInEachRound(function, meetings);
    }
    return hasMeetings_[&function] = !meetings.empty();
  }

 private:
  /// To LLVM, the code before a `break` or a `return` is not in the loop, so work-items from all rounds would run it
  /// together. A way back puts it there, although only the vectoriser can see that nobody takes it.
  static void keepInLoops(Function& function, ArrayRef<CallInst*> meetings) {
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    const SmallVector<Loop*, 4> outermostFirst = loops.getLoopsInPreorder();
    MapVector<BasicBlock*, BasicBlock*> headers;
    for (CallInst* call : meetings) {
      for (const Loop* loop : reverse(outermostFirst)) {
        BasicBlock* header = loop->getHeader();
        if (!loop->contains(call) && dominators.dominates(header, call->getParent()) && isWrittenInside(*call, *loop))
          headers.try_emplace(call->getParent(), header);
      }
    }
    for (const auto& [block, header] : headers) {
      BasicBlock* rest = block->splitBasicBlock(block->getTerminator());
      Builder builder(block->getTerminator());
      Value* never = builder.CreateIsNotNull(emitBallot(builder, builder.getFalse()));
      ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(header, rest, never));
      for (PHINode& phi : header->phis()) phi.addIncoming(&phi, block);
    }
  }

  /// The meeting on the way back keeps a work-item from starting the next round early. Those before the exits keep
  /// LLVM from leading a path past their tests, which would take that path out of the loop.
  static void meetInEachRound(Function& function, ArrayRef<CallInst*> meetings) {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    SmallSetVector<BasicBlock*, 8> places;
    for (Loop* loop : loops.getLoopsInPreorder()) {
      if (none_of(meetings, [&](const CallInst* call) { return loop->contains(call); })) continue;
      SmallVector<BasicBlock*> exiting;
      loop->getExitingBlocks(exiting);
      erase(exiting, loop->getHeader());
      places.insert(exiting.begin(), exiting.end());

      MDNode* properties = propertiesOf(*loop);
      SmallVector<BasicBlock*> latches;
      loop->getLoopLatches(latches);
      for (BasicBlock* latch : latches) latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
      BasicBlock* latch = SplitBlockPredecessors(loop->getHeader(), latches, ".round", &dominators, &loops);
      latch->getTerminator()->setMetadata(LLVMContext::MD_loop, properties);
      latch->getTerminator()->setDebugLoc({});
      places.insert(latch);
    }
    for (BasicBlock* block : places) {
      Builder builder(block->getTerminator());
      emitMeeting(builder)->setOnlyAccessesInaccessibleMemory();
    }
  }

  DenseMap<const Function*, bool> hasMeetings_;
};

void decideOnLockstep(Function& item, Optimizer& optimizer) {
  ValueToValueMapTy copies;
  const TemporaryFunction copy(CloneFunction(&item, copies));
  inlineEverything(*copy, nullptr, Leftovers::Keep);
  optimizer.tidy(*copy);
  if (mayRelyOnLockstep(*copy)) item.addFnAttr(hasWaitingLoop(*copy) ? kAvoidsLockstepAttribute : kLockstepAttribute);
}

class MeetingCounter {
 public:
  std::vector<std::pair<CallInst*, uint32_t>> numbers;

  /// Returns how many numbers the function takes.
  uint32_t visit(Function& function) {
    if (function.isDeclaration()) return isPrimitive(function, kIsMeeting) ? 1 : 0;
    if (const auto known = counts_.find(&function); known != counts_.end()) return known->second;
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    uint32_t count = 0;
    for (BasicBlock* block : Schedule(function, loops, dominators).blocks()) {
      for (Instruction& instruction : *block) {
        auto* call = dyn_cast<CallInst>(&instruction);
        const uint32_t taken = call && call->getCalledFunction() ? visit(*call->getCalledFunction()) : 0;
        if (taken != 0) numbers.emplace_back(call, std::exchange(count, count + taken));
      }
    }
    return counts_[&function] = count;
  }

 private:
  DenseMap<const Function*, uint32_t> counts_;
};

}  // namespace

CallInst* emitMeeting(Builder& builder) {
  CallInst* call = builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbolOf(Primitive::SubGroupBarrier), builder.getVoidTy()));
  call->setConvergent();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::NoMerge);
  return call;
}

void addMeetings(Function& item, bool isInLockstep, Optimizer& optimizer) {
  if (isInLockstep) decideOnLockstep(item, optimizer);
  if (movesInLockstep(item)) meetBeforeSharedAccesses(item);
  LoopKeeper().visit(item);
}

bool movesInLockstep(const Function& item) { return item.hasFnAttribute(kLockstepAttribute); }
bool avoidsLockstep(const Function& item) { return item.hasFnAttribute(kAvoidsLockstepAttribute); }

std::vector<std::pair<CallInst*, uint32_t>> numberMeetings(Function& item) {
  MeetingCounter counter;
  counter.visit(item);
  return std::move(counter.numbers);
}

}  // namespace clarify::compiler
