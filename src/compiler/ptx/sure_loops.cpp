#include "compiler/ptx/sure_loops.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler::ptx {
namespace {

using namespace llvm;
using namespace PatternMatch;

/// Emits, before a loop, whether a condition may hold in any of its rounds.
class Forecast {
 public:
  Forecast(Loop& loop, ScalarEvolution& evolution)
      : loop_(loop),
        evolution_(evolution, loop),
        lastRound_(evolution_.getSymbolicMaxBackedgeTakenCount()),
        expander_(evolution, loop.getHeader()->getDataLayout(), ""),
        builder_(loop.getLoopPreheader()->getTerminator()) {}

  /// Null if that cannot be told.
  Value* mayHold(Value* condition) {
    if (loop_.isLoopInvariant(condition)) return condition;
    ICmpInst::Predicate predicate{};
    Value* left = nullptr;
    Value* right = nullptr;
    if (!match(condition, m_ICmp(predicate, m_Value(left), m_Value(right)))) return nullptr;
    if (Value* offset = nullptr;
        predicate == ICmpInst::ICMP_NE && match(right, m_Zero()) && match(left, m_And(m_Value(offset), m_LowBitMask())))
      return mayBeMisaligned(offset, cast<User>(left)->getOperand(1));
    if (loop_.isLoopInvariant(left)) {
      std::swap(left, right);
      predicate = ICmpInst::getSwappedPredicate(predicate);
    }
    const bool testsEnd = predicate == ICmpInst::ICMP_UGE || predicate == ICmpInst::ICMP_UGT;
    return testsEnd && loop_.isLoopInvariant(right) ? mayPassEnd(predicate, left, right) : nullptr;
  }

  /// The forecasts take it that narrow indices do not wrap around.
  Value* mayWrap() { return expander_.expandCodeForPredicate(&evolution_.getPredicate(), place()); }

 private:
  Instruction* place() const { return &*builder_.GetInsertPoint(); }
  Value* expand(const SCEV* expression) { return expander_.expandCodeFor(expression, nullptr, place()); }

  /// The first value and the step, or nulls if the value is not linear in the round.
  std::pair<Value*, Value*> linearForm(Value* value) {
    if (isa<SCEVCouldNotCompute>(lastRound_) || !expander_.isSafeToExpandAt(lastRound_, place()) ||
        !value->getType()->isIntegerTy())
      return {};
    const SCEVAddRecExpr* form = evolution_.getAsAddRec(value);
    if (!form || form->getLoop() != &loop_ || !form->isAffine()) return {};
    const SCEV* step = form->getOperand(1);
    if (!expander_.isSafeToExpandAt(form->getStart(), place()) || !expander_.isSafeToExpandAt(step, place())) return {};
    Value* first = expand(form->getStart());
    return {first, expand(step)};
  }

  Value* mayBeMisaligned(Value* offset, Value* mask) {
    const auto [first, step] = linearForm(offset);
    return first ? builder_.CreateIsNotNull(builder_.CreateAnd(builder_.CreateOr(first, step), mask)) : nullptr;
  }

  /// If the first offset and the last are inside, and are not so far apart that they could wrap, then all are.
  Value* mayPassEnd(ICmpInst::Predicate predicate, Value* offset, Value* end) {
    auto [first, step] = linearForm(offset);
    if (!first) return nullptr;
    Type* wide = builder_.getInt64Ty();
    first = builder_.CreateZExt(first, wide);
    step = builder_.CreateSExt(step, wide);
    end = builder_.CreateZExt(end, wide);
    Value* rounds = builder_.CreateZExtOrTrunc(expand(lastRound_), wide);
    Value* last = builder_.CreateAdd(first, builder_.CreateMul(step, rounds));
    Value* size = builder_.CreateOr(builder_.CreateBinaryIntrinsic(Intrinsic::abs, step, builder_.getFalse()), rounds);
    Value* isFar = builder_.CreateICmpUGT(size, builder_.getInt64(INT32_MAX));
    return builder_.CreateOr(
        isFar, builder_.CreateICmp(predicate, builder_.CreateBinaryIntrinsic(Intrinsic::umax, first, last), end));
  }

  Loop& loop_;
  PredicatedScalarEvolution evolution_;
  const SCEV* lastRound_;
  SCEVExpander expander_;
  Builder builder_;
};

/// Work-items that took different copies could not meet at a barrier.
SetVector<Value*> conditionsOfFaults(const Loop& loop) {
  SetVector<Value*> conditions;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (isBarrier(instruction)) return {};
      if (isCallOf(instruction, Primitive::FaultIf) && !isa<Constant>(instruction.getOperand(0)))
        conditions.insert(instruction.getOperand(0));
    }
  }
  return conditions;
}

/// NVIDIA's own compiler unrolls more than LLVM does, which lets the accesses of several rounds overlap.
void unrollIfShort(Loop& loop) {
  constexpr size_t kLongest = 64;
  constexpr unsigned kRounds = 4;
  size_t length = 0;
  for (const BasicBlock* block : loop.blocks()) length += block->size();
  if (length <= kLongest && hasUnrollTransformation(&loop) == TM_Unspecified)
    addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", kRounds);
}

void copyLoop(Loop& loop, Value* isUnsure, ArrayRef<Value*> excluded, LoopInfo& loops, DominatorTree& dominators) {
  BasicBlock* test = loop.getLoopPreheader();
  BasicBlock* preheader = SplitBlock(test, test->getTerminator(), &dominators, &loops);
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks;
  Loop* sure = cloneLoopWithPreheader(preheader, test, &loop, copies, ".sure", &loops, &dominators, blocks);
  for (Value* condition : excluded) copies[condition] = ConstantInt::getFalse(test->getContext());
  remapInstructionsInBlocks(blocks, copies);
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (const auto [from, to] : exits) {
    for (PHINode& phi : to->phis()) {
      Value* value = phi.getIncomingValueForBlock(from);
      phi.addIncoming(copies.count(value) ? &*copies[value] : value, cast<BasicBlock>(copies[from]));
    }
  }
  ReplaceInstWithInst(test->getTerminator(), BranchInst::Create(preheader, blocks.front(), isUnsure));
  loop.setLoopAlreadyUnrolled();
  unrollIfShort(*sure);
}

void addSureLoop(BasicBlock& header, TargetLibraryInfo& libraries) {
  Function& function = *header.getParent();
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, libraries, assumptions, dominators, loops);
  Loop& loop = *loops.getLoopFor(&header);
  if (!loop.isLoopSimplifyForm() || !loop.isLCSSAForm(dominators)) return;
  Builder builder(loop.getLoopPreheader()->getTerminator());
  SmallVector<Value*> excluded;
  Value* isUnsure = builder.getFalse();
  {
    Forecast forecast(loop, evolution);
    for (Value* condition : conditionsOfFaults(loop)) {
      Value* mayHold = forecast.mayHold(condition);
      if (!mayHold) continue;
      excluded.push_back(condition);
      isUnsure = builder.CreateOr(builder.CreateFreeze(mayHold), isUnsure);
    }
    if (excluded.empty()) return;
    isUnsure = builder.CreateOr(builder.CreateFreeze(forecast.mayWrap()), isUnsure);
  }
  copyLoop(loop, isUnsure, excluded, loops, dominators);
}

}  // namespace

void addSureLoops(Function& function) {
  // Each is analysed afresh, which takes time in the size of the function.
  constexpr size_t kMostLoops = 64;
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  std::vector<BasicBlock*> headers;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->isInnermost() && headers.size() < kMostLoops && !conditionsOfFaults(*loop).empty())
      headers.push_back(loop->getHeader());
  }
  const TargetLibraryInfoImpl known(Triple(function.getParent()->getTargetTriple()));
  TargetLibraryInfo libraries(known);
  for (BasicBlock* header : headers) addSureLoop(*header, libraries);
}

}  // namespace clarify::compiler::ptx
