#include "compiler/passes/prefetch.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr unsigned kIterationsAhead = 6;
constexpr uint64_t kLongStep = 512;
/// A loop with more loads than this keeps the memory busy by itself.
constexpr size_t kMostPrefetches = 4;

/// How much the value changes in one iteration, assuming that it does not wrap. Null if that differs between
/// iterations.
const SCEV* stepOf(const SCEV* value, const Loop& loop, ScalarEvolution& evolution) {
  Type* wide = Type::getInt64Ty(evolution.getContext());
  if (evolution.isLoopInvariant(value, &loop)) return evolution.getZero(wide);
  if (const auto* recurrence = dyn_cast<SCEVAddRecExpr>(value))
    return recurrence->isAffine() ? evolution.getTruncateOrSignExtend(recurrence->getOperand(1), wide) : nullptr;
  if (const auto* conversion = dyn_cast<SCEVCastExpr>(value)) return stepOf(conversion->getOperand(), loop, evolution);
  if (!isa<SCEVAddExpr, SCEVMulExpr>(value)) return nullptr;
  const bool isSum = isa<SCEVAddExpr>(value);
  SmallVector<const SCEV*> terms;
  size_t moving = 0;
  for (const SCEV* operand : value->operands()) {
    const bool moves = !evolution.isLoopInvariant(operand, &loop);
    moving += moves;
    terms.push_back(isSum || moves ? stepOf(operand, loop, evolution)
                                   : evolution.getTruncateOrSignExtend(operand, wide));
  }
  if (is_contained(terms, nullptr) || (!isSum && moving > 1)) return nullptr;
  return isSum ? evolution.getAddExpr(terms) : evolution.getMulExpr(terms);
}

void prefetchIn(const Loop& loop, ScalarEvolution& evolution) {
  Instruction* before = loop.getLoopPreheader()->getTerminator();
  SCEVExpander expander(evolution, before->getDataLayout(), "ahead");
  SmallVector<std::pair<LoadInst*, const SCEV*>> loads;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (!load || load->getPointerAddressSpace() != kGlobalSpace) continue;
      const SCEV* step = stepOf(evolution.getSCEV(load->getPointerOperand()), loop, evolution);
      const auto* known = dyn_cast_or_null<SCEVConstant>(step);
      if (step && expander.isSafeToExpandAt(step, before) && (!known || known->getAPInt().abs().uge(kLongStep)))
        loads.emplace_back(load, step);
    }
  }
  if (loads.size() > kMostPrefetches) return;
  for (const auto& [load, step] : loads) {
    Builder builder(load);
    Value* distance = expander.expandCodeFor(
        evolution.getMulExpr(step, evolution.getConstant(step->getType(), kIterationsAhead)), step->getType(), before);
    Value* address = builder.CreatePtrAdd(load->getPointerOperand(), distance);
    // The arguments mean: for reading, into every level of the cache, and as data.
    builder.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                            {address, builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
  }
}

}  // namespace

PreservedAnalyses PrefetchLongSteps::run(Function& function, FunctionAnalysisManager& analyses) {
  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (const Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    const unsigned iterations = evolution.getSmallConstantMaxTripCount(loop);
    if (loop->isInnermost() && loop->getLoopPreheader() && (iterations == 0 || iterations > 2 * kIterationsAhead))
      prefetchIn(*loop, evolution);
  }
  return PreservedAnalyses::none();
}

}  // namespace clarify::compiler
