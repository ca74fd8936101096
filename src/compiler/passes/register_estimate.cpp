#include "compiler/passes/register_estimate.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/CFG.h>

#include "compiler/passes/item_function.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class Liveness {
 public:
  explicit Liveness(Function& item) : layout_(item.getDataLayout()) {
    findPrivateValues(item);
    for (const Value* value : private_) markLiveRange(*value);
  }

  uint64_t peakIn(const BasicBlock& block) {
    DenseSet<const Value*> live = liveOut_.lookup(&block);
    uint64_t registers = 0;
    for (const Value* value : live) registers += registersOf(*value);
    uint64_t peak = registers;
    for (const Instruction& instruction : reverse(block)) {
      if (isa<PHINode>(instruction)) break;
      if (live.erase(&instruction)) registers -= registersOf(instruction);
      for (const Value* operand : instruction.operand_values()) {
        if (private_.contains(operand) && live.insert(operand).second) registers += registersOf(*operand);
      }
      peak = std::max(peak, registers);
    }
    return peak;
  }

 private:
  void findPrivateValues(Function& item) {
    SmallVector<const Value*> pending;
    for (unsigned d = 0; d < 3; ++d) pending.push_back(contextArgument(item, Context::LocalId, d));
    for (const Instruction& instruction : instructions(item)) {
      if (isa<PHINode>(instruction) || instruction.mayReadOrWriteMemory()) pending.push_back(&instruction);
    }
    while (!pending.empty()) {
      const Value* value = pending.pop_back_val();
      if (!value->getType()->isVoidTy() && private_.insert(value).second) append_range(pending, value->users());
    }
  }

  uint64_t registersOf(const Value& value) const {
    // A GPU keeps conditions in predicate registers. An address counts as an offset from an argument, and the compiler
    // of a GPU folds a constant offset from another address into the access.
    if (value.getType()->isIntOrIntVectorTy(1)) return 0;
    const auto* address = dyn_cast<GetElementPtrInst>(&value);
    if (address && address->hasAllConstantIndices()) return 0;
    return value.getType()->isPointerTy() ? 1 : divideCeil(layout_.getTypeSizeInBits(value.getType()), 32);
  }

  /// Walks back from each use to the definition.
  void markLiveRange(const Value& value) {
    const auto* definition = dyn_cast<Instruction>(&value);
    SmallVector<const BasicBlock*> pending;
    const auto enter = [&](const BasicBlock* block) {
      if (!definition || block != definition->getParent()) append_range(pending, predecessors(block));
    };
    for (const Use& use : value.uses()) {
      const auto* phi = dyn_cast<PHINode>(use.getUser());
      phi ? pending.push_back(phi->getIncomingBlock(use)) : enter(cast<Instruction>(use.getUser())->getParent());
    }
    while (!pending.empty()) {
      const BasicBlock* block = pending.pop_back_val();
      if (liveOut_[block].insert(&value).second) enter(block);
    }
  }

  const DataLayout& layout_;
  DenseSet<const Value*> private_;
  DenseMap<const BasicBlock*, DenseSet<const Value*>> liveOut_;
};

}  // namespace

uint64_t estimateRegisters(Function& item) {
  Liveness liveness(item);
  uint64_t peak = 0;
  for (const BasicBlock& block : item) peak = std::max(peak, liveness.peakIn(block));
  return peak;
}

}  // namespace clarify::compiler
