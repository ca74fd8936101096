#include "compiler/analysis/schedule.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

class LevelBuilder {
 public:
  LevelBuilder(Function& function, const LoopInfo& loops, const DominatorTree& dominators) : loops_(loops) {
    // Visiting in reverse post-order keeps each list of children topological.
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
      if (block->isEntryBlock()) continue;
      const Loop* level = loops.getLoopFor(block);
      if (loops.isLoopHeader(block)) level = level->getParentLoop();
      children_[{level, nodeOf(dominators[block]->getIDom()->getBlock(), level)}].push_back(block);
    }
  }

  void build(LoopLevel& level, BasicBlock* first) {
    addNodes(level, first);
    for (unsigned index = 0; index < level.end(); ++index) findReconvergence(level, index);
  }

 private:
  /// The block itself, or the header of the level's inner loop that holds it.
  BasicBlock* nodeOf(BasicBlock* block, const Loop* level) const {
    for (const Loop* loop = loops_.getLoopFor(block); loop != level; loop = loop->getParentLoop())
      block = loop->getHeader();
    return block;
  }

  void addNodes(LoopLevel& level, BasicBlock* block) {
    const unsigned index = level.end();
    level.indexOf[block] = index;
    ScheduleNode& node = level.nodes.emplace_back();
    node.block = block;
    if (const Loop* inner = loops_.getLoopFor(block); inner != level.loop) {
      node.loop = std::make_unique<LoopLevel>();
      node.loop->loop = inner;
      build(*node.loop, block);
      inner->getUniqueExitBlocks(node.successors);
    } else {
      node.successors = SmallSetVector<BasicBlock*, 2>(succ_begin(block), succ_end(block)).takeVector();
    }
    for (BasicBlock* child : children_.lookup({level.loop, block})) {
      level.nodes[index].dominated.push_back(level.end());
      addNodes(level, child);
    }
  }

  /// A dominated node gets all of this node's lanes if no edge before it leads past it.
  static void findReconvergence(LoopLevel& level, unsigned index) {
    unsigned farthest = 0;
    unsigned scanned = index;
    for (const unsigned child : level.nodes[index].dominated) {
      for (; scanned < child; ++scanned) {
        const ScheduleNode& node = level.nodes[scanned];
        if (node.successors.empty()) farthest = level.end();
        for (const BasicBlock* successor : node.successors) farthest = std::max(farthest, level.destination(successor));
      }
      if (farthest == child) level.nodes[child].sameLanesAs = index;
    }
  }

  const LoopInfo& loops_;
  DenseMap<std::pair<const Loop*, const BasicBlock*>, SmallVector<BasicBlock*, 2>> children_;
};

/// Moves the vector to the earliest place where lanes may be, and leaves the others waiting.
void advance(LoopLevel& level, const ScheduleNode& from, ArrayRef<unsigned> destinations, bool surelyTaken) {
  SmallVector<unsigned> places(from.waiting.begin(), from.waiting.end());
  for (const unsigned place : destinations) places.insert(lower_bound(places, place), place);
  const unsigned next = places.front();
  if (next == level.end()) return;
  ScheduleNode& node = level.nodes[next];
  node.mayBeEmpty |= !surelyTaken || next != destinations.front();
  const auto earlier = std::exchange(node.waiting, {});
  std::merge(earlier.begin(), earlier.end(), upper_bound(places, next), places.end(), std::back_inserter(node.waiting));
  node.waiting.erase(unique(node.waiting), node.waiting.end());
}

void appendBlocks(const LoopLevel& level, std::vector<BasicBlock*>& blocks) {
  for (const ScheduleNode& node : level.nodes)
    node.loop ? appendBlocks(*node.loop, blocks) : blocks.push_back(node.block);
}

}  // namespace

unsigned LoopLevel::destination(const BasicBlock* successor) const {
  const unsigned index = indexOf.lookup(successor);
  return index == 0 ? end() : index;
}

unsigned LoopLevel::nextAfter(const ScheduleNode& node, const BasicBlock* successor) const {
  return std::min(destination(successor), node.waiting.empty() ? end() : node.waiting.front());
}

unsigned LoopLevel::nextAfter(const ScheduleNode& node) const {
  unsigned next = nextAfter(node, nullptr);
  for (const BasicBlock* successor : node.successors) next = std::min(next, destination(successor));
  return next;
}

Schedule::Schedule(Function& function, const LoopInfo& loops, const DominatorTree& dominators) {
  LevelBuilder(function, loops, dominators).build(function_, &function.getEntryBlock());
}

std::vector<BasicBlock*> Schedule::blocks() const {
  std::vector<BasicBlock*> blocks;
  appendBlocks(function_, blocks);
  return blocks;
}

void Schedule::update(function_ref<bool(const BasicBlock&)> hasDivergentBranch) {
  update(function_, hasDivergentBranch);
  complete_.clear();
  findCompleteBlocks(function_);
}

void Schedule::update(LoopLevel& level, function_ref<bool(const BasicBlock&)> hasDivergentBranch) {
  for (ScheduleNode& node : level.nodes) {
    node.waiting.clear();
    node.mayBeEmpty = false;
  }
  for (ScheduleNode& node : level.nodes) {
    if (node.loop) update(*node.loop, hasDivergentBranch);
    node.divergent = node.successors.size() > 1 && (node.loop ? node.loop->divergent : hasDivergentBranch(*node.block));
    SmallVector<unsigned> destinations;
    for (const BasicBlock* successor : node.successors) {
      destinations.push_back(level.destination(successor));
      if (destinations.back() != level.end() && is_contained(node.waiting, destinations.back()))
        merging_.insert(successor);
    }
    if (destinations.empty()) destinations.push_back(level.end());

    if (node.needsGuard()) advance(level, node, {}, false);
    if (node.divergent) {
      advance(level, node, destinations, false);
      level.divergent |= is_contained(destinations, level.end());
    } else {
      for (const unsigned destination : destinations) advance(level, node, destination, true);
    }
    level.divergent |= is_contained(node.waiting, level.end());
  }
  if (!level.loop || !level.divergent) return;
  SmallVector<BasicBlock*> exits;
  level.loop->getExitBlocks(exits);
  merging_.insert(exits.begin(), exits.end());
}

void Schedule::findCompleteBlocks(const LoopLevel& level) {
  for (const ScheduleNode& node : level.nodes) {
    if (!node.waiting.empty()) continue;
    if (!node.loop) complete_.insert(node.block);
    if (node.loop && !node.loop->divergent) findCompleteBlocks(*node.loop);
  }
}

}  // namespace clarify::compiler
