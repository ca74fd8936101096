#include "compiler/checks/accumulators.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/checks/builtin_calls.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

struct Accumulator {
  LoadInst* load;
  StoreInst* store;
  const Loop* loop;  ///< The outermost one in which the place stays the same.
};

DenseSet<const Loop*> loopsWithBarriers(Function& function, const LoopInfo& loops) {
  DenseSet<const Loop*> found;
  for (const CallInst* call : instructionsOf<CallInst>(function)) {
    if (!convergentKind(builtinName(*call))) continue;
    for (const Loop* loop = loops.getLoopFor(call->getParent()); loop && found.insert(loop).second;)
      loop = loop->getParentLoop();
  }
  return found;
}

std::vector<Accumulator> findAccumulators(Function& function, DominatorTree& dominators, LoopInfo& loops) {
  const TargetLibraryInfoImpl noLibraries;
  TargetLibraryInfo libraries(noLibraries);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, libraries, assumptions, dominators, loops);
  const DenseSet<const Loop*> withBarriers = loopsWithBarriers(function, loops);
  std::vector<Accumulator> found;
  for (BasicBlock& block : function) {
    const Loop* innermost = loops.getLoopFor(&block);
    if (!innermost || withBarriers.contains(innermost) || none_of(block, IsaPred<StoreInst>)) continue;
    DenseMap<const SCEV*, LoadInst*> loads;
    for (Instruction& instruction : block) {
      Value* address = getLoadStorePointerOperand(&instruction);
      if (!address || instruction.isAtomic() || instruction.isVolatile() ||
          isa<AllocaInst>(getUnderlyingObject(address)))
        continue;
      const SCEV* place = evolution.getSCEV(address);
      if (auto* load = dyn_cast<LoadInst>(&instruction)) {
        loads[place] = load;
        continue;
      }
      const Loop* outermost = nullptr;
      for (const Loop* loop = innermost; loop && !withBarriers.contains(loop) && evolution.isLoopInvariant(place, loop);
           loop = loop->getParentLoop())
        outermost = loop;
      // Without the read, it would matter whether all work-items store the same values.
      LoadInst* load = loads.lookup(place);
      if (outermost && outermost->getLoopPredecessor() && load && load->getType() == getLoadStoreType(&instruction))
        found.push_back({load, cast<StoreInst>(&instruction), outermost});
    }
  }
  return found;
}

}  // namespace

DenseMap<const Instruction*, Value*> flagRepeatedAccesses(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  LLVMContext& context = function.getContext();
  DenseMap<const Instruction*, Value*> flags;
  for (const auto& [load, store, loop] : findAccumulators(function, dominators, loops)) {
    SSAUpdater isRepeat;
    isRepeat.Initialize(Type::getInt1Ty(context), "is.repeat");
    isRepeat.AddAvailableValue(loop->getLoopPredecessor(), ConstantInt::getFalse(context));
    isRepeat.AddAvailableValue(store->getParent(), ConstantInt::getTrue(context));
    flags[load] = flags[store] = isRepeat.GetValueInMiddleOfBlock(store->getParent());
  }
  return flags;
}

}  // namespace clarify::compiler
