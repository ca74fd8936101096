#include "compiler/vectorizer/full_vectors.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// In a whole kernel, which bounds what the copies add to its compile time.
constexpr size_t kMostCopiedInstructions = 1000;
constexpr unsigned kDeepestNesting = 4;

struct Guard {
  BranchInst* branch = nullptr;
  unsigned side = 0;
  SmallVector<BasicBlock*> blocks;  ///< All that only this side leads to, its successor first.
  size_t size = 0;
};

Guard sideOf(BranchInst& branch, unsigned side, const DominatorTree& dominators) {
  Guard guard{&branch, side};
  if (branch.getSuccessor(side)->getSinglePredecessor())
    dominators.getDescendants(branch.getSuccessor(side), guard.blocks);
  for (const BasicBlock* block : guard.blocks) guard.size += block->size();
  return guard;
}

template <class Test>
bool anyInstruction(const Guard& guard, Test test) {
  return any_of(guard.blocks, [&](const BasicBlock* block) { return any_of(*block, test); });
}

/// As in `if (get_local_id(0) < 2)`.
bool admitsLessThanAVector(const Guard& guard, unsigned lanes) {
  ICmpInst::Predicate predicate{};
  const APInt* bound = nullptr;
  if (!match(guard.branch->getCondition(), m_ICmp(predicate, m_Value(), m_APInt(bound)))) return false;
  if (guard.side == 1) predicate = ICmpInst::getInversePredicate(predicate);
  return ConstantRange::makeExactICmpRegion(predicate, *bound).getUnsignedMax().ult(lanes - 1);
}

class PathCopier {
 public:
  PathCopier(Function& item, const LaneLayout& layout) : item_(item), layout_(layout) {}

  /// Guards inside other guards only have all lanes once the outer ones are copied, so they wait for the next call.
  bool copyOutermost() {
    const std::vector<Guard> guards = findGuards();
    for (const Guard& guard : guards) copy(guard);
    return !guards.empty();
  }

 private:
  std::vector<Guard> findGuards() {
    const ShapeAnalysis shapes = analyzeLanes(item_, layout_);
    StrideGuesser guesser(shapes, layout_.lanes);
    std::vector<Guard> guards;
    for (BranchInst* branch : instructionsOf<BranchInst>(item_)) {
      if (!branch->isConditional() || !shapes.schedule().hasAllLanes(*branch->getParent()) || copied_.contains(branch))
        continue;
      if (shapes.of(branch->getCondition()).isUniform() || !guesser.canTest(branch->getCondition())) continue;
      Guard guard = std::max(sideOf(*branch, 0, shapes.dominators()), sideOf(*branch, 1, shapes.dominators()),
                             [](const Guard& a, const Guard& b) { return a.size < b.size; });
      if (guard.size > budget_ || !isWorthCopying(guard)) continue;
      budget_ -= guard.size;
      guards.push_back(std::move(guard));
    }
    return guards;
  }

  bool isWorthCopying(const Guard& guard) const {
    return anyInstruction(guard,
                          [](const Instruction& instruction) { return isa<LoadInst, StoreInst>(instruction); }) &&
           !anyInstruction(guard, isBarrier) && !admitsLessThanAVector(guard, layout_.lanes);
  }

  void copy(const Guard& guard) {
    copied_.insert(guard.branch);
    BasicBlock* test = guard.branch->getParent();
    BasicBlock* general = test->splitBasicBlock(guard.branch, "edge");
    ValueToValueMapTy copies;
    SmallVector<BasicBlock*> copiedBlocks;
    for (BasicBlock* block : guard.blocks)
      copies[block] = copiedBlocks.emplace_back(CloneBasicBlock(block, copies, ".full", &item_));
    remapInstructionsInBlocks(copiedBlocks, copies);
    copiedBlocks.front()->replacePhiUsesWith(general, test);
    for (const auto [block, copied] : zip(guard.blocks, copiedBlocks)) joinExits(*block, *copied, copies);

    test->getTerminator()->eraseFromParent();
    Builder builder(test);
    Value* condition = guard.branch->getCondition();
    CallInst* full =
        builder.CreateCall(item_.getParent()->getOrInsertFunction(kAllLanes, builder.getInt1Ty(), builder.getInt1Ty()),
                           guard.side == 0 ? condition : builder.CreateNot(condition));
    builder.CreateCondBr(full, copiedBlocks.front(), general,
                         MDBuilder(item_.getContext()).createLikelyBranchWeights());
  }

  /// The guarded blocks dominate nothing else, so their values only leave through phis.
  static void joinExits(BasicBlock& block, BasicBlock& copied, ValueToValueMapTy& copies) {
    for (BasicBlock* successor : successors(&block)) {
      if (copies.count(successor)) continue;
      for (PHINode& phi : successor->phis()) {
        Value* incoming = phi.getIncomingValueForBlock(&block);
        phi.addIncoming(copies.count(incoming) ? &*copies[incoming] : incoming, &copied);
      }
    }
  }

  Function& item_;
  const LaneLayout& layout_;
  size_t budget_ = kMostCopiedInstructions;
  SmallPtrSet<const BranchInst*, 8> copied_;
};

}  // namespace

void addPathsForFullVectors(Function& item, const LaneLayout& layout, Optimizer& optimizer) {
  if (!layout.fillsAllVectors()) return;
  PathCopier copier(item, layout);
  for (unsigned depth = 0; depth < kDeepestNesting && copier.copyOutermost(); ++depth)
    optimizer.canonicalizeControlFlow(item);
}

}  // namespace clarify::compiler
