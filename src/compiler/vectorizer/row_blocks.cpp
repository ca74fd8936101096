#include "compiler/vectorizer/row_blocks.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/adjacent_accesses.hpp"
#include "compiler/vectorizer/load_store.hpp"
#include "compiler/vectorizer/unmasked_copies.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr size_t kLargestLoop = 60;
/// The budget for a whole kernel, which bounds what unrolling adds to its compile time.
constexpr size_t kMostAddedInstructions = 1200;
constexpr unsigned kShortestBlock = 4;
constexpr unsigned kDeepestStep = 8;

/// How much the value grows in each iteration, if that is a constant and nothing wraps. It only guides the unrolling.
std::optional<int64_t> stepOf(const Value* value, const Loop& loop, unsigned depth = 0) {
  if (loop.isLoopInvariant(value)) return 0;
  const auto& instruction = *cast<Instruction>(value);
  if (depth == kDeepestStep) return std::nullopt;
  const auto operandStep = [&](unsigned index) { return stepOf(instruction.getOperand(index), loop, depth + 1); };
  if (const auto* phi = dyn_cast<PHINode>(value)) {
    const Value* next = phi->getIncomingValueForBlock(loop.getLoopLatch());
    APInt bytes(64, 0);
    if (phi->getType()->isPointerTy() &&
        next->stripAndAccumulateConstantOffsets(phi->getDataLayout(), bytes, true) == phi)
      return bytes.getSExtValue();
    const auto* sum = dyn_cast<AddOperator>(next);
    const auto* step = sum && sum->getOperand(0) == phi ? dyn_cast<ConstantInt>(sum->getOperand(1)) : nullptr;
    return step ? step->getValue().trySExtValue() : std::nullopt;
  }
  if (isa<SExtInst, ZExtInst, TruncInst>(value)) return operandStep(0);
  if (!isa<GetElementPtrInst, AddOperator, SubOperator>(value)) return std::nullopt;
  MapVector<Value*, APInt> terms;
  APInt constant(64, 0);
  if (const auto* address = dyn_cast<GetElementPtrInst>(value)) {
    if (!address->collectOffset(address->getDataLayout(), 64, terms, constant)) return std::nullopt;
  } else {
    terms[instruction.getOperand(1)] = APInt(64, isa<SubOperator>(value) ? -1 : 1, /*isSigned=*/true);
  }
  const std::optional<int64_t> first = operandStep(0);
  if (!first) return std::nullopt;
  APInt total(64, *first, /*isSigned=*/true);
  for (const auto& [index, scale] : terms) {
    const std::optional<int64_t> step = stepOf(index, loop, depth + 1);
    if (!step) return std::nullopt;
    total += scale * static_cast<uint64_t>(*step);
  }
  return total.getSExtValue();
}

bool mayUnroll(const Loop& loop, const ShapeAnalysis& shapes) {
  const BasicBlock& body = *loop.getHeader();
  return loop.getNumBlocks() == 1 && body.size() <= kLargestLoop && none_of(body, isBarrier) &&
         cast<BranchInst>(body.getTerminator())->isConditional() &&
         shapes.of(cast<BranchInst>(body.getTerminator())->getCondition()).isUniform();
}

bool walksRow(Instruction& access, const Loop& loop, StrideGuesser& guesser) {
  const Value* address = getLoadStorePointerOperand(&access);
  if (!address || access.isAtomic() || access.isVolatile() || getLoadStoreAddressSpace(&access) == kPrivateSpace)
    return false;
  const Type* type = getLoadStoreType(&access);
  const int64_t bytes = type->isIntegerTy() || type->isFloatingPointTy() ? elementBytes(type) : 0;
  const std::optional<int64_t> step = stepOf(address, loop);
  const Stride stride = guesser.strideOf(address);
  return bytes >= 4 && (step == bytes || step == -bytes) &&
         (!stride || std::cmp_greater(magnitude(*stride), kShortestBlock * bytes));
}

/// The elements that one register holds, but no more than there are lanes. Zero if the loop walks along no row.
unsigned blockLength(const Loop& loop, const RowWalks& walks, const LaneLayout& layout, const Target& target) {
  int64_t bytes = 0;
  for (Instruction& access : *loop.getHeader()) {
    if (walks.contains(access)) bytes = std::max(bytes, elementBytes(getLoadStoreType(&access)));
  }
  return bytes == 0 ? 0 : std::min<unsigned>(target.vectorBits / 8 / bytes, layout.lanes);
}

/// Returns the longest block, or zero if no loop was unrolled.
unsigned unrollRowWalks(Function& item, const LaneLayout& layout, const Target& target) {
  ShapeAnalysis shapes = analyzeLanes(item, layout);
  const RowWalks walks(shapes, layout.lanes);
  if (!walks.exist()) return 0;
  const TargetLibraryInfoImpl noLibraries;
  TargetLibraryInfo libraries(noLibraries);
  AssumptionCache assumptions(item);
  ScalarEvolution evolution(item, libraries, assumptions, shapes.dominators(), shapes.loops());
  std::vector<std::pair<Loop*, unsigned>> chosen;
  size_t budget = kMostAddedInstructions;
  for (Loop* loop : shapes.loops().getLoopsInPreorder()) {
    unsigned length = blockLength(*loop, walks, layout, target);
    if (const unsigned most = evolution.getSmallConstantMaxTripCount(loop)) length = std::min(length, bit_floor(most));
    const size_t added = length * loop->getHeader()->size();
    if (length < kShortestBlock || added > budget || hasUnmaskedCopy(*loop)) continue;
    budget -= added;
    chosen.emplace_back(loop, length);
  }
  const TargetTransformInfo costs(item.getDataLayout());
  OptimizationRemarkEmitter remarks(&item);
  unsigned longest = 0;
  for (const auto& [loop, length] : chosen) {
    const UnrollLoopOptions options{.Count = length, .Runtime = true, .AllowExpensiveTripCount = true};
    if (UnrollLoop(loop, options, &shapes.loops(), &evolution, &shapes.dominators(), &assumptions, &costs, &remarks,
                   /*PreserveLCSSA=*/true) != LoopUnrollResult::Unmodified)
      longest = std::max(longest, length);
  }
  return longest;
}

}  // namespace

RowWalks::RowWalks(const ShapeAnalysis& shapes, unsigned lanes) {
  StrideGuesser guesser(shapes, lanes);
  const auto loops = shapes.loops().getLoopsInPreorder();
  for (const Loop* loop : loops) {
    if (!mayUnroll(*loop, shapes)) continue;
    for (Instruction& access : *loop->getHeader()) {
      if (walksRow(access, *loop, guesser)) accesses_.insert(&access);
    }
  }
  updateRowsAlone_ =
      includeStores() && loops.size() == 1 && all_of(*loops.front()->getHeader(), [&](Instruction& access) {
        const Value* address = getLoadStorePointerOperand(&access);
        return !address || contains(access) || shapes.of(address).isUniform();
      });
}

void moveRowsInBlocks(Function& item, const LaneLayout& layout, const Target& target, Optimizer& optimizer) {
  const unsigned longest = unrollRowWalks(item, layout, target);
  if (longest == 0) return;
  optimizer.tidyUnrolledLoops(item);
  optimizer.canonicalizeControlFlow(item);
  mergeAdjacentAccesses(item, layout, longest);
}

}  // namespace clarify::compiler
