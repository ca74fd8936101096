#include "compiler/vectorizer/unmasked_copies.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// The budget for a whole kernel, which bounds what the copies add to its compile time.
constexpr size_t kMostCopiedInstructions = 1000;
constexpr unsigned kDeepestNesting = 4;
/// Marks the terminators of the blocks that have been copied.
constexpr StringLiteral kCopiedMark = "clarify.copied";

/// A divergent branch, and the code on one side of it.
struct Guard {
  BranchInst* branch = nullptr;
  unsigned side = 0;
  SmallVector<BasicBlock*> blocks;  ///< The blocks that only this side leads to, its successor first.
  BasicBlock* preheader = nullptr;  ///< Set if the side is a loop's back edge. `blocks` are then that loop's.

  size_t size() const {
    size_t instructions = 0;
    for (const BasicBlock* block : blocks) instructions += block->size();
    return instructions;
  }
  bool contains(function_ref<bool(const Instruction&)> test) const {
    return any_of(blocks, [&](const BasicBlock* block) { return any_of(*block, test); });
  }
};

Guard sideOf(BranchInst& branch, unsigned side, const DominatorTree& dominators) {
  Guard guard{&branch, side};
  if (branch.getSuccessor(side)->getSinglePredecessor())
    dominators.getDescendants(branch.getSuccessor(side), guard.blocks);
  return guard;
}

/// A branch is a guard if all lanes reach it, or if it is the only exit of a loop that all lanes enter.
std::optional<Guard> guardAt(BranchInst& branch, const ShapeAnalysis& shapes) {
  const BasicBlock* block = branch.getParent();
  if (shapes.schedule().hasAllLanes(*block)) {
    return std::max(sideOf(branch, 0, shapes.dominators()), sideOf(branch, 1, shapes.dominators()),
                    [](const Guard& a, const Guard& b) { return a.size() < b.size(); });
  }
  const Loop* loop = shapes.loops().getLoopFor(block);
  if (!loop || loop->getLoopLatch() != block || loop->getExitingBlock() != block ||
      !shapes.schedule().hasAllLanes(*loop->getLoopPreheader()))
    return std::nullopt;
  return Guard{&branch, branch.getSuccessor(0) == loop->getHeader() ? 0U : 1U, to_vector(loop->blocks()),
               loop->getLoopPreheader()};
}

/// Whether the guard never lets a whole vector through, as with `if (get_local_id(0) < 2)`.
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

  /// Guards inside other guards only have all lanes once the outer ones are copied, so the next call finds them.
  bool copyOutermost() {
    const std::vector<Guard> guards = findGuards();
    for (const Guard& guard : guards) guard.preheader ? copyLoop(guard) : copyBranch(guard);
    return !guards.empty();
  }

 private:
  std::vector<Guard> findGuards() {
    const ShapeAnalysis shapes = analyzeLanes(item_, layout_);
    StrideGuesser guesser(shapes, layout_.lanes);
    std::vector<Guard> guards;
    for (BranchInst* branch : instructionsOf<BranchInst>(item_)) {
      if (!branch->isConditional() || copied_.contains(branch)) continue;
      const auto canTest = [&](unsigned side) { return guesser.canTest(branch->getCondition(), side == 0); };
      if (shapes.of(branch->getCondition()).isUniform() || !(canTest(0) || canTest(1))) continue;
      std::optional<Guard> guard = guardAt(*branch, shapes);
      if (!guard || !canTest(guard->side) || guard->size() > budget_ || !isWorthCopying(*guard)) continue;
      budget_ -= guard->size();
      copied_.insert(branch);
      guards.push_back(std::move(*guard));
    }
    return guards;
  }

  bool isWorthCopying(const Guard& guard) const {
    return guard.contains([](const Instruction& instruction) { return isa<LoadInst, StoreInst>(instruction); }) &&
           !guard.contains([](const Instruction& call) { return isCallOf(call, Primitive::GroupBarrier); }) &&
           !admitsLessThanAVector(guard, layout_.lanes);
  }

  void copyBranch(const Guard& guard) {
    ValueToValueMapTy copies;
    testAllLanesBefore(*guard.branch, guard.side, *copyBlocks(guard, copies));
  }

  /// The copy runs first, for as long as all lanes continue. The original loop runs the remaining iterations.
  void copyLoop(const Guard& guard) {
    ValueToValueMapTy copies;
    BasicBlock* header = guard.blocks.front();
    BasicBlock* full = copyBlocks(guard, copies);
    guard.preheader->getTerminator()->replaceSuccessorWith(header, full);
    auto& branch = *cast<BranchInst>(copies[guard.branch]);
    copied_.insert(&branch);
    for (PHINode& phi : header->phis()) {
      phi.setIncomingValueForBlock(guard.preheader,
                                   cast<PHINode>(copies[&phi])->getIncomingValueForBlock(branch.getParent()));
      phi.replaceIncomingBlockWith(guard.preheader, branch.getParent());
    }
    branch.setSuccessor(guard.side, header);
    testAllLanesBefore(branch, guard.side, *full);
  }

  /// Returns the copy of the first block.
  BasicBlock* copyBlocks(const Guard& guard, ValueToValueMapTy& copies) {
    SmallVector<BasicBlock*> copiedBlocks;
    for (BasicBlock* block : guard.blocks)
      copies[block] = copiedBlocks.emplace_back(CloneBasicBlock(block, copies, ".full", &item_));
    remapInstructionsInBlocks(copiedBlocks, copies);
    for (const auto [block, copied] : zip(guard.blocks, copiedBlocks)) joinExits(*block, *copied, copies);
    for (BasicBlock* block : guard.blocks)
      block->getTerminator()->setMetadata(kCopiedMark, MDNode::get(item_.getContext(), {}));
    return copiedBlocks.front();
  }

  /// Values only leave the guarded blocks through phis.
  static void joinExits(BasicBlock& block, BasicBlock& copied, ValueToValueMapTy& copies) {
    for (BasicBlock* successor : successors(&block)) {
      if (copies.count(successor)) continue;
      for (PHINode& phi : successor->phis()) {
        Value* incoming = phi.getIncomingValueForBlock(&block);
        phi.addIncoming(copies.count(incoming) ? &*copies[incoming] : incoming, &copied);
      }
    }
  }

  /// A vector goes to `full` if all its lanes would take the side, and otherwise on to the branch.
  void testAllLanesBefore(BranchInst& branch, unsigned side, BasicBlock& full) {
    BasicBlock* test = branch.getParent();
    BasicBlock* edge = test->splitBasicBlock(&branch, "edge");
    test->getTerminator()->eraseFromParent();
    Builder builder(test);
    const FunctionCallee allLanes =
        item_.getParent()->getOrInsertFunction(symbolOf(Primitive::AllLanes), builder.getInt1Ty(), builder.getInt1Ty());
    Value* condition = side == 0 ? branch.getCondition() : builder.CreateNot(branch.getCondition());
    builder.CreateCondBr(builder.CreateCall(allLanes, condition), &full, edge,
                         MDBuilder(item_.getContext()).createLikelyBranchWeights());
  }

  Function& item_;
  const LaneLayout& layout_;
  size_t budget_ = kMostCopiedInstructions;
  SmallPtrSet<const BranchInst*, 8> copied_;
};

}  // namespace

bool hasUnmaskedCopy(const Loop& loop) { return loop.getHeader()->getTerminator()->hasMetadata(kCopiedMark); }

void addUnmaskedCopies(Function& item, const LaneLayout& layout, Optimizer& optimizer) {
  if (!layout.fillsAllVectors()) return;
  PathCopier copier(item, layout);
  for (unsigned depth = 0; depth < kDeepestNesting && copier.copyOutermost(); ++depth)
    optimizer.canonicalizeControlFlow(item);
}

}  // namespace clarify::compiler
