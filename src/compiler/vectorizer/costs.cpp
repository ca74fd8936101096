#include "compiler/vectorizer/costs.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/memory.hpp"
#include "compiler/vectorizer/operations.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr double kMathCallCost = 40;
constexpr double kDivisionCost = 8;
constexpr double kGatherCostPerLane = 4;
constexpr double kLoopCostPerLane = 7;
constexpr double kLocalUpdateCost = 4;
/// For its masks, and the test whether a side has any lanes.
constexpr double kDivergentBranchCost = 6;
/// A loop is taken to run this often, and a divergent one to keep half its lanes busy.
constexpr double kLoopWeight = 16;
constexpr double kDivergenceWeight = 2;
constexpr unsigned kDeepestLoop = 4;
/// A block runs this often for each condition that it is under.
constexpr double kConditionWeight = 0.5;
constexpr unsigned kDeepestCondition = 6;

/// The slots that pass while the next instruction waits for a result.
constexpr double kIntegerLatency = 4;
constexpr double kFloatLatency = 8;
/// A value that finds no register is stored and loaded again.
constexpr double kSpillCost = 2;
/// Values from other blocks can be operands in memory, so they claim no more registers than this.
constexpr double kRegistersForOutsiders = 4;

using Measure = function_ref<double(Instruction&)>;

/// How often each block is taken to run.
class Weights {
 public:
  Weights(const DominatorTree& dominators, const LoopInfo& loops) : loops_(loops) {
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

double operationCost(const Instruction& instruction) {
  if (isLocalUpdate(instruction)) return kLocalUpdateCost;
  if (isa<PHINode, FreezeInst, BitCastInst, AddrSpaceCastInst, GetElementPtrInst, AllocaInst>(instruction)) return 0;
  if (calleeName(instruction).starts_with(kSleefPrefix)) return kMathCallCost;
  return instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv ? kDivisionCost : 1;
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
  double outsiders = 0;
  for (Instruction& instruction : reverse(make_range(block.getFirstNonPHIIt(), block.end()))) {
    if (live.erase(&instruction)) now -= registersOf(instruction);
    for (Value* operand : instruction.operand_values()) {
      auto* source = dyn_cast<Instruction>(operand);
      if (source && live.insert(source).second)
        (source->getParent() == &block ? now : outsiders) += registersOf(*source);
    }
    peak = std::max(peak, now);
  }
  return peak + std::min(outsiders, kRegistersForOutsiders);
}

bool isVectorArithmetic(const Instruction& instruction) {
  return instruction.getType()->isVectorTy() &&
         isa<BinaryOperator, UnaryOperator, SelectInst, CmpInst, IntrinsicInst>(instruction);
}

/// Code on vector types fills registers at any width, so only its chains tell whether more lanes help.
double longestVectorChain(const BasicBlock& block) {
  DenseMap<const Value*, double> readyAt;
  double longest = 0;
  for (const Instruction& instruction : block) {
    if (!isVectorArithmetic(instruction)) continue;
    double start = 0;
    for (const Value* operand : instruction.operand_values()) start = std::max(start, readyAt.lookup(operand));
    readyAt[&instruction] = start + (instruction.getType()->isFPOrFPVectorTy() ? kFloatLatency : kIntegerLatency);
    longest = std::max(longest, readyAt[&instruction]);
  }
  return longest;
}

double blockCost(BasicBlock& block, Measure costOf, Measure registersOf, const Target& target) {
  double slots = 0;
  for (Instruction& instruction : block) slots += costOf(instruction);
  const double available = target.vectorRegisters();
  const double spilled = 1 - available / std::max(peakRegisters(block, registersOf), available);
  return std::max(slots * (1 + kSpillCost * spilled), longestVectorChain(block));
}

class WideCost {
 public:
  WideCost(const ShapeAnalysis& shapes, const LaneLayout& layout, const Target& target)
      : shapes_(shapes),
        weights_(shapes.dominators(), shapes.loops()),
        guesser_(shapes, layout.lanes),
        lanes_(layout.lanes),
        packsVectors_(layout.packsVectors),
        target_(target) {}

  double of(const Level& level) {
    double cost = 0;
    for (const Step& step : level.steps) {
      cost += step.loop ? of(*step.loop) * (idlesLanes(*step.loop) ? kDivergenceWeight : 1) : of(*step.block);
    }
    return cost;
  }

 private:
  /// Lanes that count in step, as in a grid-stride loop, part only in the last turn.
  bool idlesLanes(const Level& level) {
    return level.divergent && any_of(level.loop->blocks(), [&](const BasicBlock* block) {
             return level.loop->isLoopExiting(block) &&
                    !guesser_.canTest(cast<BranchInst>(block->getTerminator())->getCondition());
           });
  }

  double of(BasicBlock& block) {
    const auto registersOf = [&](Instruction& value) {
      return shapes_.of(&value).isVarying() && !movesElements(value) ? registersFor(value.getType(), lanes_, target_)
                                                                     : 0;
    };
    return weights_.of(block) *
           blockCost(block, [&](Instruction& instruction) { return of(instruction); }, registersOf, target_);
  }

  /// Between parts, that only renames them.
  bool movesElements(const Instruction& instruction) const {
    return !packsVectors_ && isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction);
  }

  double of(Instruction& instruction) {
    if (isa<LoadInst, StoreInst>(instruction)) return ofAccess(instruction);
    if (movesElements(instruction)) return 0;
    if (const auto* branch = dyn_cast<BranchInst>(&instruction); branch && branch->isConditional())
      return shapes_.of(branch->getCondition()).isUniform() ? 1 : kDivergentBranchCost;
    if (!shapes_.of(&instruction).isVarying()) return operationCost(instruction);
    if (isa<PHINode>(instruction) && shapes_.schedule().merges(*instruction.getParent()))
      return 2 * registersFor(instruction.getType(), lanes_, target_);
    if (const auto* cast = dyn_cast<BitCastInst>(&instruction); cast && !packsVectors_) return ofRegrouping(*cast);
    if (isa<ExtractElementInst, InsertElementInst>(instruction))
      return registersFor(instruction.getOperand(0)->getType(), lanes_, target_);
    const auto* call = dyn_cast<CallInst>(&instruction);
    // The checker is called once for each work-item at any width.
    if (call && call->hasFnAttr(kCheckAttribute)) return 0;
    if (isLocalUpdate(instruction)) return lanes_ * kLocalUpdateCost;
    if (instruction.isAtomic() || (call && !isWidenable(*call))) return lanes_ * kLoopCostPerLane;
    return operationCost(instruction) * registersFor(instruction.getType(), lanes_, target_);
  }

  /// Each narrow element is shifted and cut out of a wide one, or the reverse.
  double ofRegrouping(const BitCastInst& cast) const {
    const auto [few, many] = std::minmax({elementCount(cast.getSrcTy()), elementCount(cast.getDestTy())});
    return few == many ? 0 : 2 * registersFor(cast.getType(), lanes_, target_) * many / few;
  }

  /// Each part takes something from each register, and bytes and shorts take two steps.
  double ofTransposition(Type* type, double registers) const {
    if (elementCount(type) == 1) return 0;
    return elementCount(type) * std::min<double>(registers, lanes_) * (type->getScalarSizeInBits() < 32 ? 2 : 1);
  }

  double ofAccess(Instruction& access) {
    Type* type = getLoadStoreType(&access);
    const Value* address = getLoadStorePointerOperand(&access);
    const Stride stride = guesser_.strideOf(address);
    const double registers = registersFor(type, lanes_, target_);
    if (access.isAtomic() || access.isVolatile()) return lanes_ * kLoopCostPerLane;
    if (stride == 0) return isa<AllocaInst>(getUnderlyingObject(address)) ? registers : 1;
    const double shuffles = packsVectors_ ? 0 : ofTransposition(type, registers);
    if (stride && isDenseAccess(type, *stride, isa<StoreInst>(access), target_)) return registers + shuffles;
    return lanes_ * (isa<LoadInst>(access) && target_.hasAvx2 ? kGatherCostPerLane : kLoopCostPerLane) + shuffles;
  }

  const ShapeAnalysis& shapes_;
  Weights weights_;
  StrideGuesser guesser_;
  unsigned lanes_;
  bool packsVectors_;
  const Target& target_;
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
  const Weights weights(dominators, loops);
  const auto registersOf = [&](Instruction& value) { return registersFor(value.getType(), 1, target); };
  const auto costOf = [&](Instruction& instruction) { return operationCost(instruction) * registersOf(instruction); };
  double cost = 0;
  for (BasicBlock& block : item) cost += weights.of(block) * blockCost(block, costOf, registersOf, target);
  return cost;
}

double wideCost(const ShapeAnalysis& shapes, const LaneLayout& layout, const Target& target) {
  return WideCost(shapes, layout, target).of(shapes.schedule().function());
}

}  // namespace clarify::compiler
