#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace clarify::compiler {

struct Level;

/// A block, or a whole inner loop, in the order that a vector visits them.
struct Step {
  llvm::BasicBlock* block = nullptr;  ///< For a loop, its header.
  std::unique_ptr<Level> loop;
  llvm::SmallVector<llvm::BasicBlock*, 2> successors;
  llvm::SmallVector<unsigned, 2> dominated;  ///< The steps that this one immediately dominates.
  /// An earlier step whose lanes all come to this one, and no others do.
  std::optional<unsigned> sameLanesAs;

  /// Later steps at which other lanes may be waiting when this one runs, in order.
  llvm::SmallVector<unsigned, 4> waiting;
  bool divergent = false;   ///< Lanes may leave for different successors.
  bool mayBeEmpty = false;  ///< The vector may come here although no lane does.

  bool needsGuard() const { return mayBeEmpty && !waiting.empty() && !sameLanesAs; }
};

/// The body of one loop, or the function, with inner loops as single steps. So its steps form no cycle.
struct Level {
  const llvm::Loop* loop = nullptr;
  std::vector<Step> steps;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> indexOf;
  bool divergent = false;  ///< Lanes may leave the loop at different times or by different exits.

  /// Stands for the back edge, the exits and a return.
  unsigned end() const { return steps.size(); }
  unsigned destination(const llvm::BasicBlock* successor) const;
  /// Where the vector goes when all lanes of the step take this edge: to the earliest step that any lane waits at.
  unsigned nextAfter(const Step& step, const llvm::BasicBlock* successor) const;
  /// Where it goes when the lanes part, or return.
  unsigned nextAfter(const Step& step) const;
};

/// Partial linearisation, after Moll and Hack (2018). Steps are in an order that is topological and keeps what a step
/// dominates together. A divergent branch runs its successors in that order under masks, a uniform branch stays a
/// branch, and dominance survives both.
class Schedule {
 public:
  Schedule(llvm::Function& function, const llvm::LoopInfo& loops, const llvm::DominatorTree& dominators);

  void update(llvm::function_ref<bool(const llvm::BasicBlock&)> hasDivergentBranch);

  const Level& function() const { return function_; }
  /// Lanes may arrive at the block by different edges, or at different times, and run it together.
  bool merges(const llvm::BasicBlock& block) const { return merging_.contains(&block); }
  /// Whenever the block runs, it does so for every lane that entered the function.
  bool hasAllLanes(const llvm::BasicBlock& block) const { return complete_.contains(&block); }

 private:
  void update(Level& level, llvm::function_ref<bool(const llvm::BasicBlock&)> hasDivergentBranch);
  void findCompleteBlocks(const Level& level);

  Level function_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> merging_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> complete_;
};

}  // namespace clarify::compiler
