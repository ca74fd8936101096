#include "compiler/vectorizer/lane_count.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/memory.hpp"
#include "compiler/vectorizer/operations.hpp"
#include "compiler/vectorizer/vectorize.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

// Costs are in issue slots of a simple instruction.
constexpr double kMathCallCost = 40;
constexpr double kDivisionCost = 8;
constexpr double kGatherCostPerLane = 4;
constexpr double kLoopCostPerLane = 7;
constexpr double kLocalUpdateCost = 4;
/// A loop is taken to run this often, and a divergent one to keep half its lanes busy.
constexpr double kLoopWeight = 16;
constexpr double kDivergenceWeight = 2;

double registersFor(Type* type, unsigned copies, const Target& target) {
  double bits = 0;
  for (const Type* leaf : leavesOf(type)) bits += leaf->isPointerTy() ? 64 : leaf->getScalarSizeInBits();
  return std::max(1.0, bits * copies / target.vectorBits);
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

double scalarCost(Function& item, const Target& target) {
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  double cost = 0;
  for (const Instruction& instruction : instructions(item)) {
    cost += weightOf(*instruction.getParent(), loops) * operationCost(instruction) *
            registersFor(instruction.getType(), 1, target);
  }
  return cost;
}

class WideCost {
 public:
  WideCost(const ShapeAnalysis& shapes, unsigned lanes, const Target& target)
      : shapes_(shapes), guesser_(shapes, lanes), lanes_(lanes), target_(target) {}

  double of(const Level& level) {
    double cost = 0;
    for (const Step& step : level.steps) {
      if (step.loop) {
        cost += of(*step.loop) * (step.loop->divergent ? kDivergenceWeight : 1);
        continue;
      }
      for (Instruction& instruction : *step.block) cost += weightOf(*step.block, shapes_.loops()) * of(instruction);
    }
    return cost;
  }

 private:
  double of(Instruction& instruction) {
    if (isa<LoadInst, StoreInst>(instruction)) return ofAccess(instruction);
    if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction)) return 0;
    if (!shapes_.of(&instruction).isVarying()) return operationCost(instruction);
    const auto* call = dyn_cast<CallInst>(&instruction);
    // The checker is called once for each work-item at any width.
    if (call && call->hasFnAttr(kCheckAttribute)) return 0;
    if (isLocalUpdate(instruction)) return lanes_ * kLocalUpdateCost;
    if (instruction.isAtomic() || (call && !isWidenable(*call))) return lanes_ * kLoopCostPerLane;
    return operationCost(instruction) * registersFor(instruction.getType(), lanes_, target_);
  }

  double ofAccess(Instruction& access) {
    Type* type = getLoadStoreType(&access);
    const Value* address = getLoadStorePointerOperand(&access);
    const Stride stride = guesser_.strideOf(address);
    const double registers = registersFor(type, lanes_, target_);
    if (access.isAtomic() || access.isVolatile()) return lanes_ * kLoopCostPerLane;
    if (stride == 0) return isa<AllocaInst>(getUnderlyingObject(address)) ? registers : 1;
    // Separating interleaved elements takes about one shuffle for each pair of registers.
    const double shuffles = registers * (elementCount(type) - 1) / 2;
    if (stride && isDenseAccess(type, *stride, isa<StoreInst>(access), target_)) return registers + shuffles;
    return lanes_ * (isa<LoadInst>(access) && target_.hasAvx2 ? kGatherCostPerLane : kLoopCostPerLane) + shuffles;
  }

  const ShapeAnalysis& shapes_;
  StrideGuesser guesser_;
  unsigned lanes_;
  const Target& target_;
};

bool dependsOnAtomic(const Value& value, const Loop& loop, SmallPtrSetImpl<const Value*>& seen) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || !loop.contains(instruction) || !seen.insert(instruction).second) return false;
  return instruction->isAtomic() || any_of(instruction->operand_values(),
                                           [&](const Value* operand) { return dependsOnAtomic(*operand, loop, seen); });
}

/// Lanes in lockstep would deadlock on a spin lock, and fight each other in a compare-and-swap loop.
bool spinsOnAtomic(const LoopInfo& loops) {
  return any_of(loops.getLoopsInPreorder(), [&](const Loop* loop) {
    SmallVector<BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    SmallPtrSet<const Value*, 32> seen;
    return any_of(exiting,
                  [&](const BasicBlock* block) { return dependsOnAtomic(*block->getTerminator(), *loop, seen); });
  });
}

/// A loop that carries few values from one iteration to the next waits on their latency. More lanes fill that time.
unsigned interleaveFactor(const Function& function, const ShapeAnalysis& shapes, const Target& target) {
  constexpr size_t kLargestInterleavedLoop = 200;
  constexpr size_t kLargestInterleavedFunction = 600;
  double carried = 0;
  for (const Loop* loop : shapes.loops().getLoopsInPreorder()) {
    double registers = 0;
    size_t size = 0;
    for (const BasicBlock* block : loop->blocks()) size += block->size();
    for (const PHINode& phi : loop->getHeader()->phis()) {
      if (shapes.of(&phi).isVarying()) registers += registersFor(phi.getType(), target.nativeLanes(), target);
    }
    // Values that already live on the stack cost no more there when there are twice as many.
    if (loop->isInnermost() && size > kLargestInterleavedLoop)
      return registers > 2 * target.vectorRegisters() && size <= kLargestInterleavedFunction ? 2 : 1;
    if (loop->isInnermost()) carried = std::max(carried, registers);
  }
  // Without loops, a second register of each value shares the scalar work and overlaps the chains.
  if (carried == 0) return function.getInstructionCount() <= kLargestInterleavedFunction ? 2 : 1;
  return std::clamp(bit_floor(static_cast<unsigned>(target.vectorRegisters() / (2 * carried))), 1U, 4U);
}

}  // namespace

double weightOf(const BasicBlock& block, const LoopInfo& loops) {
  return std::pow(kLoopWeight, std::min(loops.getLoopDepth(&block), 4U));
}

unsigned mostLanes(const Variant& variant, bool usesSubGroups) {
  if (!usesSubGroups) return kMaxLanes;
  const auto [x, y, z] = variant.groupSize;
  return bit_ceil(subGroupSize(x, y * z));
}

unsigned chooseLaneDimension(const Variant& variant) {
  if (variant.groupSize[0] != 1) return 0;
  return variant.groupSize[1] != 1 ? 1 : 2;
}

LaneChoice chooseLaneCount(Function& item, Function& scalarized, const LaneLayout& layout, const Target& target) {
  const ShapeAnalysis shapes = analyzeLanes(scalarized, layout);
  if (spinsOnAtomic(shapes.loops())) return {1, "a loop waits on an atomic, and would never end in lockstep"};
  const unsigned size = layout.groupSize[layout.dimension];
  unsigned lanes = size ? std::min(target.nativeLanes(), bit_ceil(size)) : target.nativeLanes();
  const double usefulLanes = size ? static_cast<double>(size) / static_cast<double>(divideCeil(size, lanes)) : lanes;
  if (WideCost(shapes, lanes, target).of(shapes.schedule().function()) >= usefulLanes * scalarCost(item, target))
    return {1, "the gathers, scatters and masks below would cost more than vectors gain"};
  const unsigned widest = std::min(kMaxLanes, lanes * interleaveFactor(scalarized, shapes, target));
  while (lanes < widest && size != 0 && size % (2 * lanes) == 0) lanes *= 2;
  return {lanes};
}

}  // namespace clarify::compiler
