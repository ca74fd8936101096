#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace clarify::compiler {

struct LoopLevel;

/// One block, or one whole inner loop. A vector visits the nodes of a level in order.
struct ScheduleNode {
  llvm::BasicBlock* block = nullptr;  ///< For a loop, its header.
  std::unique_ptr<LoopLevel> loop;
  llvm::SmallVector<llvm::BasicBlock*, 2> successors;
  llvm::SmallVector<unsigned, 2> dominated;  ///< The nodes that this one immediately dominates.
  /// An earlier node that always runs with exactly the same lanes as this one.
  std::optional<unsigned> sameLanesAs;

  /// Later nodes at which other lanes may be waiting when this one runs, in order.
  llvm::SmallVector<unsigned, 4> waiting;
  bool divergent = false;   ///< Lanes may leave for different successors.
  bool mayBeEmpty = false;  ///< The vector may come here although no lane does.

  bool needsGuard() const { return mayBeEmpty && !waiting.empty() && !sameLanesAs; }
};

/// The body of one loop or of the function. Each inner loop is a single node, so the nodes form no cycle.
struct LoopLevel {
  const llvm::Loop* loop = nullptr;
  std::vector<ScheduleNode> nodes;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> indexOf;
  bool divergent = false;  ///< Lanes may leave the loop at different times or by different exits.

  /// The index after the last node. It is the destination of the loop's back edge, of its exits and of a return.
  unsigned end() const { return nodes.size(); }
  unsigned destination(const llvm::BasicBlock* successor) const;
  /// Where the vector goes when all lanes of the node take this edge: to the earliest node that any lane waits at.
  unsigned nextAfter(const ScheduleNode& node, const llvm::BasicBlock* successor) const;
  /// Where it goes when the lanes diverge or return.
  unsigned nextAfter(const ScheduleNode& node) const;
};

/// Partial linearisation, after Moll and Hack (2018). The nodes are in a topological order that keeps together the
/// nodes which each one dominates. A divergent branch runs its successors in that order under masks, and a uniform
/// branch stays a branch. In both cases a block still dominates the blocks that it dominated before.
class Schedule {
 public:
  Schedule(llvm::Function& function, const llvm::LoopInfo& loops, const llvm::DominatorTree& dominators);

  void update(llvm::function_ref<bool(const llvm::BasicBlock&)> hasDivergentBranch);

  const LoopLevel& function() const { return function_; }
  /// In the order in which a vector runs them.
  std::vector<llvm::BasicBlock*> blocks() const;
  /// Whether lanes may arrive at the block by different edges, or at different times, and run it together.
  bool merges(const llvm::BasicBlock& block) const { return merging_.contains(&block); }
  /// Whether the block only ever runs with all the lanes that entered the function.
  bool hasAllLanes(const llvm::BasicBlock& block) const { return complete_.contains(&block); }

 private:
  void update(LoopLevel& level, llvm::function_ref<bool(const llvm::BasicBlock&)> hasDivergentBranch);
  void findCompleteBlocks(const LoopLevel& level);

  LoopLevel function_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> merging_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> complete_;
};

}  // namespace clarify::compiler
