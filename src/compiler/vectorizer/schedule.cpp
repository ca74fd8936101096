#include "compiler/vectorizer/schedule.hpp"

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
      children_[{level, stepOf(dominators[block]->getIDom()->getBlock(), level)}].push_back(block);
    }
  }

  void build(Level& level, BasicBlock* first) {
    addSteps(level, first);
    for (unsigned index = 0; index < level.end(); ++index) findReconvergence(level, index);
  }

 private:
  /// The block itself, or the header of the level's inner loop that holds it.
  BasicBlock* stepOf(BasicBlock* block, const Loop* level) const {
    for (const Loop* loop = loops_.getLoopFor(block); loop != level; loop = loop->getParentLoop())
      block = loop->getHeader();
    return block;
  }

  void addSteps(Level& level, BasicBlock* block) {
    const unsigned index = level.end();
    level.indexOf[block] = index;
    Step& step = level.steps.emplace_back();
    step.block = block;
    if (const Loop* inner = loops_.getLoopFor(block); inner != level.loop) {
      step.loop = std::make_unique<Level>();
      step.loop->loop = inner;
      build(*step.loop, block);
      inner->getUniqueExitBlocks(step.successors);
    } else {
      step.successors = SmallSetVector<BasicBlock*, 2>(succ_begin(block), succ_end(block)).takeVector();
    }
    for (BasicBlock* child : children_.lookup({level.loop, block})) {
      level.steps[index].dominated.push_back(level.end());
      addSteps(level, child);
    }
  }

  /// A dominated step gets all of this step's lanes if no edge before it leads past it.
  static void findReconvergence(Level& level, unsigned index) {
    unsigned farthest = 0;
    unsigned scanned = index;
    for (const unsigned child : level.steps[index].dominated) {
      for (; scanned < child; ++scanned) {
        const Step& step = level.steps[scanned];
        if (step.successors.empty()) farthest = level.end();
        for (const BasicBlock* successor : step.successors) farthest = std::max(farthest, level.destination(successor));
      }
      if (farthest == child) level.steps[child].sameLanesAs = index;
    }
  }

  const LoopInfo& loops_;
  DenseMap<std::pair<const Loop*, const BasicBlock*>, SmallVector<BasicBlock*, 2>> children_;
};

/// Moves the vector to the earliest place where lanes may be, and leaves the others waiting.
void advance(Level& level, const Step& from, ArrayRef<unsigned> destinations, bool surelyTaken) {
  SmallVector<unsigned> places(from.waiting.begin(), from.waiting.end());
  append_range(places, destinations);
  const unsigned next = *min_element(places);
  if (next == level.end()) return;
  Step& step = level.steps[next];
  step.mayBeEmpty |= !surelyTaken || next != destinations.front();
  copy_if(places, std::back_inserter(step.waiting), [&](unsigned place) { return place != next; });
  sort(step.waiting);
  step.waiting.erase(unique(step.waiting), step.waiting.end());
}

}  // namespace

unsigned Level::destination(const BasicBlock* successor) const {
  const unsigned index = indexOf.lookup(successor);
  return index == 0 ? end() : index;
}

unsigned Level::nextAfter(const Step& step, const BasicBlock* successor) const {
  return std::min(destination(successor), step.waiting.empty() ? end() : step.waiting.front());
}

unsigned Level::nextAfter(const Step& step) const {
  unsigned next = nextAfter(step, nullptr);
  for (const BasicBlock* successor : step.successors) next = std::min(next, destination(successor));
  return next;
}

Schedule::Schedule(Function& function, const LoopInfo& loops, const DominatorTree& dominators) {
  LevelBuilder(function, loops, dominators).build(function_, &function.getEntryBlock());
}

void Schedule::update(function_ref<bool(const BasicBlock&)> hasDivergentBranch) {
  update(function_, hasDivergentBranch);
  complete_.clear();
  findCompleteBlocks(function_);
}

void Schedule::update(Level& level, function_ref<bool(const BasicBlock&)> hasDivergentBranch) {
  for (Step& step : level.steps) {
    step.waiting.clear();
    step.mayBeEmpty = false;
  }
  for (Step& step : level.steps) {
    if (step.loop) update(*step.loop, hasDivergentBranch);
    step.divergent = step.successors.size() > 1 && (step.loop ? step.loop->divergent : hasDivergentBranch(*step.block));
    SmallVector<unsigned> destinations;
    for (const BasicBlock* successor : step.successors) {
      destinations.push_back(level.destination(successor));
      if (destinations.back() != level.end() && is_contained(step.waiting, destinations.back()))
        merging_.insert(successor);
    }
    if (destinations.empty()) destinations.push_back(level.end());

    if (step.needsGuard()) advance(level, step, {}, false);
    if (step.divergent) {
      advance(level, step, destinations, false);
      level.divergent |= is_contained(destinations, level.end());
    } else {
      for (const unsigned destination : destinations) advance(level, step, destination, true);
    }
    level.divergent |= is_contained(step.waiting, level.end());
  }
  if (!level.loop || !level.divergent) return;
  SmallVector<BasicBlock*> exits;
  level.loop->getExitBlocks(exits);
  merging_.insert(exits.begin(), exits.end());
}

void Schedule::findCompleteBlocks(const Level& level) {
  for (const Step& step : level.steps) {
    if (!step.waiting.empty()) continue;
    if (!step.loop) complete_.insert(step.block);
    if (step.loop && !step.loop->divergent) findCompleteBlocks(*step.loop);
  }
}

}  // namespace clarify::compiler
