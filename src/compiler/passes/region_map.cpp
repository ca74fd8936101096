#include "compiler/passes/region_map.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/analysis/shapes.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Why a region starts at a block.
enum class Cut : uint8_t { Join, SubGroupBarrier, GroupBarrier };
using Cuts = DenseMap<BasicBlock*, Cut>;

/// Gives each path its own return, since a shared one would be a join and so need a region of its own.
void separateReturns(Function& function) {
  for (ReturnInst* shared : instructionsOf<ReturnInst>(function)) {
    BasicBlock* block = shared->getParent();
    if (block->size() != 1 || !block->hasNPredecessorsOrMore(2)) continue;
    for (BasicBlock* predecessor : SmallVector<BasicBlock*>(predecessors(block))) {
      BasicBlock* own = BasicBlock::Create(function.getContext(), "return", &function);
      Builder(own).CreateRetVoid();
      predecessor->getTerminator()->replaceSuccessorWith(block, own);
    }
  }
}

Cuts splitAtBarriers(Function& function) {
  Cuts cuts;
  for (CallInst* call : instructionsOf<CallInst>(function)) {
    if (!isBarrier(*call)) continue;
    BasicBlock* resume = call->getParent()->splitBasicBlock(call, "resume");
    cuts[resume] = isCallOf(*call, Primitive::GroupBarrier) ? Cut::GroupBarrier : Cut::SubGroupBarrier;
    call->eraseFromParent();
  }
  return cuts;
}

BasicBlock* splitOffStackSlots(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  const std::vector<AllocaInst*> slots = instructionsOf<AllocaInst>(function);
  BasicBlock* body = entry.splitBasicBlock(entry.begin(), "body");
  for (AllocaInst* slot : slots) slot->moveBefore(entry.getTerminator());
  return body;
}

void assignRegions(Function& function, const ShapeAnalysis& shapes, Cuts& cuts, RegionMap& map) {
  for (const auto& [resume, kind] : Cuts(cuts)) {
    for (const Loop* loop = shapes.loops().getLoopFor(resume); loop; loop = loop->getParentLoop()) {
      cuts.try_emplace(loop->getHeader(), Cut::Join);
    }
  }
  DenseMap<BasicBlock*, BasicBlock*> entryOf;
  std::map<Cut, std::vector<BasicBlock*>> entriesByKind;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    if (block->isEntryBlock()) continue;
    SmallPtrSet<BasicBlock*, 2> sources;
    for (BasicBlock* predecessor : predecessors(block)) {
      if (entryOf.contains(predecessor)) sources.insert(entryOf[predecessor]);
    }
    if (sources.size() != 1) cuts.try_emplace(block, Cut::Join);
    entryOf[block] = cuts.contains(block) ? block : *sources.begin();
    if (cuts.contains(block)) entriesByKind[cuts[block]].push_back(block);
  }
  if (entriesByKind.contains(Cut::SubGroupBarrier)) {
    std::vector<BasicBlock*>& meetings = entriesByKind[Cut::SubGroupBarrier] = shapes.schedule().blocks();
    std::erase_if(meetings, [&](BasicBlock* block) { return cuts.lookup(block) != Cut::SubGroupBarrier; });
  }
  for (const auto& [kind, entries] : entriesByKind) append_range(map.entries, entries);
  for (const auto [index, entry] : enumerate(map.entries)) map.regionOf[entry] = index;
  for (const auto& [block, entry] : entryOf) map.regionOf.try_emplace(block, map.regionOf.lookup(entry));
}

}  // namespace

RegionMap cutAtBarriers(Function& function, Optimizer& optimizer) {
  RegionMap map;
  if (!hasBarriers(function)) {
    map.entries = {splitOffStackSlots(function)};
    for (const BasicBlock& block : drop_begin(function)) map.regionOf[&block] = 0;
    return map;
  }
  separateReturns(function);
  optimizer.canonicalizeControlFlow(function);
  const BasicBlock* body = splitOffStackSlots(function);
  Cuts cuts = splitAtBarriers(function);

  // The shape analysis compares lanes. Here it compares the vectors of a group, which differ in their ids and frames.
  ShapeMap arguments;
  for (unsigned d = 0; d < 3; ++d) arguments[contextArgument(function, Context::LocalId, d)] = Shape::varying();
  arguments[contextArgument(function, Context::Frame)] = Shape::varying();
  const ShapeAnalysis shapes(function, arguments, /*largeRange=*/true);
  assignRegions(function, shapes, cuts, map);
  map.firstRegion = map.regionOf.lookup(body);
  map.inLockstep = all_of(map.entries, [&](const BasicBlock* entry) { return shapes.schedule().hasAllLanes(*entry); });
  if (!map.inLockstep) return map;
  for (const Instruction& instruction : instructions(function)) {
    if (shapes.of(&instruction).isUniform()) map.groupUniform.insert(&instruction);
  }
  return map;
}

}  // namespace clarify::compiler
