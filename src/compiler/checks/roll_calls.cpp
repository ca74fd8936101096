#include "compiler/checks/roll_calls.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/checks/screen_calls.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr const char* kSiteProperty = "clarify.site";
constexpr unsigned kMostRoundsOfShortLoop = 1 << 16;

}  // namespace

void numberLoops(Function& item, CheckWriter& writer) {
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    // The loops of built-ins have no place.
    const DebugLoc place = loop->getStartLoc();
    if (place) addStringMetadataToLoop(loop, kSiteProperty, writer.addSite({.kind = SiteKind::Loop}, place));
  }
}

void addRollCalls(Function& item) {
  DominatorTree dominators(item);
  LoopInfo loops(dominators);
  const TargetLibraryInfoImpl library;
  TargetLibraryInfo libraryInfo(library);
  AssumptionCache assumptions(item);
  ScalarEvolution evolution(item, libraryInfo, assumptions, dominators, loops);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    const std::optional<int> site = getOptionalIntLoopAttribute(loop, kSiteProperty);
    const unsigned rounds = site ? evolution.getSmallConstantMaxTripCount(loop) : 0;
    if (!site || (rounds != 0 && rounds <= kMostRoundsOfShortLoop)) continue;
    Builder builder(loop->getHeader(), loop->getHeader()->getFirstInsertionPt());
    emitRollCall(builder, *site);
  }
}

}  // namespace clarify::compiler
