#include "compiler/vectorizer/costs.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/access_planner.hpp"
#include "compiler/vectorizer/operations.hpp"
#include "compiler/vectorizer/row_blocks.hpp"
#include "compiler/vectorizer/shared_updates.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

// These are assumptions about kernels. What depends on the processor is in the target's CostTable.

/// A loop is assumed to run this many iterations.
constexpr double kLoopWeight = 16;
constexpr unsigned kDeepestLoop = 4;
/// A divergent loop is assumed to keep half its lanes busy.
constexpr double kDivergenceWeight = 2;
/// Each condition that a block is under is assumed to hold half of the time.
constexpr double kConditionWeight = 0.5;
constexpr unsigned kDeepestCondition = 6;
/// Values from other blocks can be operands in memory, so they are counted for no more registers than this.
constexpr double kRegistersForLiveIns = 4;

using Measure = function_ref<double(Instruction&)>;

/// An estimate of how often each block runs.
class BlockFrequencies {
 public:
  BlockFrequencies(const DominatorTree& dominators, const LoopInfo& loops) : loops_(loops) {
    const PostDominatorTree postDominators(*dominators.getRoot()->getParent());
    for (const DomTreeNode* node : depth_first(dominators.getRootNode())) {
      const BasicBlock* above = node->getIDom() ? node->getIDom()->getBlock() : nullptr;
      const bool isCertain = !above || postDominators.dominates(node->getBlock(), above);
      const unsigned conditions = conditions_.lookup(above) + (isCertain ? 0 : 1);
      conditions_[node->getBlock()] = std::min(conditions, kDeepestCondition);
    }
  }

  double of(const BasicBlock& block) const {
    return std::pow(kLoopWeight, std::min(loops_.getLoopDepth(&block), kDeepestLoop)) *
           std::pow(kConditionWeight, conditions_.lookup(&block));
  }

 private:
  const LoopInfo& loops_;
  DenseMap<const BasicBlock*, unsigned> conditions_;
};

unsigned bitsInRegister(const Type* scalar) {
  if (scalar->isHalfTy()) return 32;  // x86 computes with halves as floats.
  return scalar->isPointerTy() ? 64 : scalar->getScalarSizeInBits();
}

bool isLocalUpdate(const Instruction& instruction) {
  const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  return update && update->getPointerAddressSpace() == kLocalSpace;
}

double operationCost(const Instruction& instruction, const CostTable& costs) {
  if (isLocalUpdate(instruction)) return costs.localAtomic;
  if (isa<PHINode, FreezeInst, BitCastInst, AddrSpaceCastInst, GetElementPtrInst, AllocaInst>(instruction)) return 0;
  if (isCallOf(instruction, Primitive::SleefFunction)) return costs.mathCall;
  return instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv ? costs.division : 1;
}

double peakRegisters(BasicBlock& block, Measure registersOf) {
  SmallPtrSet<const Instruction*, 32> live;
  double now = 0;
  for (Instruction& value : block) {
    const auto leaves = [&](const User* user) {
      return isa<PHINode>(user) || cast<Instruction>(user)->getParent() != &block;
    };
    if (any_of(value.users(), leaves) && live.insert(&value).second) now += registersOf(value);
  }
  double peak = now;
  double liveIns = 0;
  for (Instruction& instruction : reverse(make_range(block.getFirstNonPHIIt(), block.end()))) {
    if (live.erase(&instruction)) now -= registersOf(instruction);
    for (Value* operand : instruction.operand_values()) {
      auto* source = dyn_cast<Instruction>(operand);
      if (source && live.insert(source).second) (source->getParent() == &block ? now : liveIns) += registersOf(*source);
    }
    peak = std::max(peak, now);
  }
  return peak + std::min(liveIns, kRegistersForLiveIns);
}

bool isVectorArithmetic(const Instruction& instruction) {
  return instruction.getType()->isVectorTy() &&
         isa<BinaryOperator, UnaryOperator, SelectInst, CmpInst, IntrinsicInst>(instruction);
}

/// The latency of the longest chain of dependent vector operations. Code on vector types fills registers at any width,
/// so more lanes only help it by running several such chains side by side.
double longestVectorChain(const BasicBlock& block, const CostTable& costs) {
  DenseMap<const Value*, double> readyAt;
  double longest = 0;
  for (const Instruction& instruction : block) {
    if (!isVectorArithmetic(instruction)) continue;
    double start = 0;
    for (const Value* operand : instruction.operand_values()) start = std::max(start, readyAt.lookup(operand));
    readyAt[&instruction] =
        start + (instruction.getType()->isFPOrFPVectorTy() ? costs.floatLatency : costs.integerLatency);
    longest = std::max(longest, readyAt[&instruction]);
  }
  return longest;
}

double blockCost(BasicBlock& block, Measure costOf, Measure registersOf, const Target& target) {
  double slots = 0;
  for (Instruction& instruction : block) slots += costOf(instruction);
  const double available = target.vectorRegisters;
  const double spilled = 1 - available / std::max(peakRegisters(block, registersOf), available);
  return std::max(slots * (1 + target.costs.spill * spilled), longestVectorChain(block, target.costs));
}

class WideCost {
 public:
  WideCost(const ShapeAnalysis& shapes, const LaneLayout& layout, const Target& target)
      : shapes_(shapes),
        frequencies_(shapes.dominators(), shapes.loops()),
        guesser_(shapes, layout.lanes),
        rowWalks_(shapes, layout.lanes),
        lanes_(layout.lanes),
        packsVectors_(layout.packsVectors),
        target_(target),
        costs_(target.costs) {}

  double of(const LoopLevel& level) {
    double cost = 0;
    for (const ScheduleNode& node : level.nodes) {
      cost += node.loop ? of(*node.loop) * (idlesLanes(*node.loop) ? kDivergenceWeight : 1) : of(*node.block);
    }
    return cost;
  }

 private:
  /// Whether some lanes may be inactive for long. Lanes whose counters advance together, as in a grid-stride loop,
  /// diverge only in the last iteration.
  bool idlesLanes(const LoopLevel& level) {
    return level.divergent && any_of(level.loop->blocks(), [&](const BasicBlock* block) {
             return level.loop->isLoopExiting(block) &&
                    !guesser_.canTest(cast<BranchInst>(block->getTerminator())->getCondition(),
                                      level.loop->contains(block->getTerminator()->getSuccessor(0)));
           });
  }

  double of(BasicBlock& block) {
    const auto registersOf = [&](Instruction& value) {
      return shapes_.of(&value).isVarying() && !movesElements(value) ? registersFor(value.getType(), lanes_, target_)
                                                                     : 0;
    };
    return frequencies_.of(block) *
           blockCost(block, [&](Instruction& instruction) { return of(instruction); }, registersOf, target_);
  }

  /// Where vector types are split into parts, moving an element only renames a part and costs nothing.
  bool movesElements(const Instruction& instruction) const {
    return !packsVectors_ && isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction);
  }

  double of(Instruction& instruction) {
    if (isa<LoadInst, StoreInst>(instruction)) return ofAccess(instruction);
    if (movesElements(instruction)) return 0;
    if (const auto* branch = dyn_cast<BranchInst>(&instruction); branch && branch->isConditional())
      return shapes_.of(branch->getCondition()).isUniform() ? 1 : costs_.divergentBranch;
    if (!shapes_.of(&instruction).isVarying()) return operationCost(instruction, costs_);
    if (isa<PHINode>(instruction) && shapes_.schedule().merges(*instruction.getParent()))
      return 2 * registersFor(instruction.getType(), lanes_, target_);
    if (const auto* cast = dyn_cast<BitCastInst>(&instruction); cast && !packsVectors_) return ofRegrouping(*cast);
    if (isa<ExtractElementInst, InsertElementInst>(instruction))
      return registersFor(instruction.getOperand(0)->getType(), lanes_, target_);
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (isSharedUpdate(instruction, shapes_)) return costs_.laneLoopPerLane;
    if (isLocalUpdate(instruction)) return lanes_ * costs_.localAtomic;
    if (instruction.isAtomic() || (call && !isWidenable(*call))) return lanes_ * costs_.laneLoopPerLane;
    return operationCost(instruction, costs_) * costs_.vectorOperation *
           registersFor(instruction.getType(), lanes_, target_);
  }

  /// A bitcast between element sizes takes a shift and a truncation or extension for each narrow element.
  double ofRegrouping(const BitCastInst& cast) const {
    const auto [few, many] = std::minmax({elementCount(cast.getSrcTy()), elementCount(cast.getDestTy())});
    return few == many ? 0 : 2 * registersFor(cast.getType(), lanes_, target_) * many / few;
  }

  /// Separating loaded vectors into parts takes a shuffle for each part and register, or two for bytes and shorts.
  double ofTransposition(Type* type, double registers) const {
    if (elementCount(type) == 1) return 0;
    return elementCount(type) * std::min<double>(registers, lanes_) * (type->getScalarSizeInBits() < 32 ? 2 : 1);
  }

  double ofAccess(Instruction& access) {
    Type* type = getLoadStoreType(&access);
    const Value* address = getLoadStorePointerOperand(&access);
    const Stride stride = guesser_.strideOf(address);
    const double registers = registersFor(type, lanes_, target_);
    if (access.isAtomic() || access.isVolatile()) return lanes_ * costs_.laneLoopPerLane;
    if (stride == 0) return isa<AllocaInst>(getUnderlyingObject(address)) ? registers : 1;
    const double shuffles = packsVectors_ ? 0 : ofTransposition(type, registers);
    if (stride && isDenseAccess(type, *stride, isa<StoreInst>(access), target_)) return registers + shuffles;
    if (rowWalks_.contains(access)) return costs_.rowBlockPerLane * lanes_;
    return lanes_ * (isa<LoadInst>(access) ? costs_.gatherPerLane : costs_.scatterPerLane) + shuffles;
  }

  const ShapeAnalysis& shapes_;
  BlockFrequencies frequencies_;
  StrideGuesser guesser_;
  RowWalks rowWalks_;
  unsigned lanes_;
  bool packsVectors_;
  const Target& target_;
  const CostTable& costs_;
};

}  // namespace

double registersFor(Type* type, unsigned copies, const Target& target) {
  double bits = 0;
  for (const Type* leaf : leavesOf(type)) bits += bitsInRegister(leaf);
  return std::max(1.0, bits * copies / target.vectorBits);
}

double scalarCost(Function& item, const Target& target) {
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  const BlockFrequencies frequencies(dominators, loops);
  const auto registersOf = [&](Instruction& value) { return registersFor(value.getType(), 1, target); };
  const auto costOf = [&](Instruction& instruction) {
    return operationCost(instruction, target.costs) * registersOf(instruction);
  };
  double cost = 0;
  for (BasicBlock& block : item) cost += frequencies.of(block) * blockCost(block, costOf, registersOf, target);
  return cost;
}

double wideCost(const ShapeAnalysis& shapes, const LaneLayout& layout, const Target& target) {
  return WideCost(shapes, layout, target).of(shapes.schedule().function());
}

}  // namespace clarify::compiler
