#include "compiler/stages.hpp"

#include <llvm/IR/DebugInfo.h>

#include "compiler/backend/external_calls.hpp"
#include "compiler/checks/check_writer.hpp"
#include "compiler/checks/instrument.hpp"
#include "compiler/checks/roll_calls.hpp"
#include "compiler/checks/screen_lowering.hpp"
#include "compiler/compilation.hpp"
#include "compiler/passes/debuggable.hpp"
#include "compiler/passes/entry_point.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/passes/large_functions.hpp"
#include "compiler/passes/lone_items.hpp"
#include "compiler/passes/regions.hpp"
#include "compiler/passes/separate_buffers.hpp"
#include "compiler/passes/shared_memory.hpp"
#include "compiler/passes/source_lines.hpp"
#include "compiler/passes/streaming.hpp"
#include "compiler/primitives.hpp"
#include "compiler/sub_groups/lowering.hpp"
#include "compiler/sub_groups/meetings.hpp"
#include "compiler/vectorizer/lane_planner.hpp"
#include "compiler/vectorizer/preparation.hpp"
#include "compiler/vectorizer/row_blocks.hpp"
#include "compiler/vectorizer/spin_loops.hpp"
#include "compiler/vectorizer/unmasked_copies.hpp"
#include "compiler/vectorizer/vectorize.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using llvm::Function;

bool isDebuggable(const Compilation& c) { return c.variant.kind == CodeKind::Debuggable; }
bool isExact(const Compilation& c) { return c.variant.kind == CodeKind::Exact; }
bool isWatched(const Compilation& c) { return isExact(c) || c.variant.kind == CodeKind::Screening; }
bool hasSubGroups(const Compilation& c) { return c.variant.subGroupSize != 0; }
bool meets(const Compilation& c) { return hasSubGroups(c) && hasMeetings(*c.function); }
bool isVectorized(const Compilation& c) { return c.plan.choice.lanes > 1; }

constexpr Condition kAlways{"all code", [](const Compilation&) { return true; }};
constexpr Condition kChecked{"all but fast code",
                             [](const Compilation& c) { return c.variant.kind != CodeKind::Fast; }};
constexpr Condition kDebuggable{"debuggable code", isDebuggable};
constexpr Condition kOptimized{"all but debuggable code", [](const Compilation& c) { return !isDebuggable(c); }};
constexpr Condition kVectorized{"plans with more than one lane", isVectorized};
constexpr Condition kWatched{"screening and exact code", isWatched};
constexpr Condition kScalarWatched{"screening and exact code with one lane",
                                   [](const Compilation& c) { return isWatched(c) && !isVectorized(c); }};
constexpr Condition kWithLines{"code that keeps its source lines",
                               [](const Compilation& c) { return c.keepsSourceLines; }};
constexpr Condition kStreaming{"vector code that streams its output",
                               [](const Compilation& c) { return isVectorized(c) && c.variant.streamsOutput; }};
constexpr Condition kWithLoneItems{"code for joined groups of one work-item",
                                   [](const Compilation& c) { return c.variant.hasLoneItems; }};
constexpr Condition kWithSeparateBuffers{"code for buffers that do not overlap",
                                         [](const Compilation& c) { return c.variant.hasSeparateBuffers; }};
constexpr Condition kFastVectorized{"fast code with more than one lane and no meetings", [](const Compilation& c) {
                                      return isVectorized(c) && c.variant.kind == CodeKind::Fast && !meets(c);
                                    }};
constexpr Condition kCopyable{
    "vector code whose vectors do not wait for each other at meetings",
    [](const Compilation& c) { return isVectorized(c) && (hasWholeSubGroups(c.kernel, c.variant) || !meets(c)); }};
constexpr Condition kWithSubGroups{"code with sub-groups or in lockstep", hasSubGroups};
constexpr Condition kOptimizedWithSubGroups{"optimised code with sub-groups or in lockstep",
                                            [](const Compilation& c) { return hasSubGroups(c) && !isDebuggable(c); }};

/// Whether the function is the program's own. The built-in library was optimised when it was built, and its divisions
/// are safe.
bool isUserCode(const Function& function) {
  return !function.isDeclaration() && !function.getName().starts_with("library.");
}

void addKernelChecks(Compilation& c) {
  c.reply.checks = addChecks(*c.function, c.kernel, c.variant);
  if (isExact(c) && !isHurried(*c.function, c.variant.kind)) allowInlinedTests(c.module);
}

void optimizeItem(Compilation& c) {
  isExact(c) ? c.optimizer.optimizeLightly(*c.function) : c.optimizer.optimizeItem(*c.function);
}

void stripDebugInfo(Compilation& c) {
  c.keepsSourceLines ? llvm::stripNonLineTableDebugInfo(c.module) : llvm::StripDebugInfo(c.module);
}

void guardArithmetic(Compilation& c) {
  if (isDebuggable(c)) {
    for (Function& function : c.module) {
      if (function.getSubprogram()) guardIntegerDivisions(function);
    }
    return;
  }
  for (Function* function : reachableFunctions(*c.function)) {
    freezeConversions(*function);
    if (isUserCode(*function)) guardIntegerDivisions(*function);
  }
}

void tidyUserCode(Compilation& c) {
  for (Function* function : reachableFunctions(*c.function)) {
    if (isUserCode(*function)) c.optimizer.tidy(*function);
  }
}

void bindQueries(Compilation& c) {
  bindWorkItemQueries(*c.function, c.variant);
  if (hasSubGroups(c)) bindSubGroupQueries(*c.function, c.variant);
}

void lowerSubGroups(Compilation& c) {
  fitSubGroupsToLanes(*c.function, c.variant, c.plan.choice.lanes, c.target, c.reply.localBytes);
}

void chooseLanes(Compilation& c) {
  PlannedLanes planned = planLanes(*c.function, c.kernel, c.variant, c.constraints, c.target, c.optimizer);
  c.plan = std::move(planned.plan);
  c.reply.rivals = std::move(planned.rivals);
  c.reply.mayAwaitGroups = mayAwaitOtherGroups(*c.function);
  c.plannedCopy = std::move(planned.copy);
}

void prepareForPlan(Compilation& c) {
  if (!c.plannedCopy) c.plannedCopy = copyForPlan(*c.function, c.plan, c.variant, c.optimizer);
  if (!c.plannedCopy) return;
  c.plannedCopy->takeName(c.function);
  std::exchange(c.function, c.plannedCopy.release())->eraseFromParent();
}

/// A plan that was given from outside may have its accesses already.
void chooseAccessStrategies(Compilation& c) {
  if (c.plan.accesses.empty()) {
    c.plan.accesses = planAccesses(c.laneAnalysis(), c.target);
  } else {
    checkAccessPlans(c.plan.accesses, c.laneAnalysis(), c.target);
  }
}

void replaceByVectorFunction(Compilation& c) {
  Function& wide = vectorize(*c.function, c.laneAnalysis(), c.plan.accesses, c.target, c.optimizer);
  c.dropCaches();
  if (hasSubGroups(c) && hasWholeSubGroups(c.kernel, c.variant)) removeMeetings(wide);
  std::exchange(c.function, &wide)->eraseFromParent();
}

void makeGroupFunction(Compilation& c) {
  const LaneLayout layout = c.layout();
  c.reply.lanes = layout.lanes;
  c.reply.laneDimension = layout.dimension;
  c.reply.groupSize = layout.groupSize;
  c.reply.workBound = boundOnWork(*c.function);
  c.reply.framesPersist = hasBarriers(*c.function);
  formRegions(*c.function, layout, c.frame, c.optimizer);
  c.reply.frameBytes = c.frame.size();
}

void addEntryPoint(Compilation& c) {
  c.function = &createEntryPoint(*c.function, c.kernel, c.layout().groupSize);
  if (c.variant.kind == CodeKind::Screening) hoistScreenBounds(*c.function, c.reply.checks.uses.size());
  if (c.variant.streamsOutput && c.target.architecture == Architecture::X86) awaitStreamedStores(*c.function);
}

void bindAllExternalCalls(Compilation& c) {
  for (Function* function : reachableFunctions(*c.function)) bindExternalCalls(*function, c.target);
}

using enum Stage::Need;

// clang-format off
constexpr auto kStages = std::to_array<Stage>({
    {"isolate", "Remove all that the kernel does not use, and retarget the module", kAlways, Required,
     [](Compilation& c) { c.function = &isolateKernel(c.module, c.kernel.name, c.target); }},
    {"item-function", "Wrap the kernel in a function that takes one work-item's ids", kAlways, Required,
     [](Compilation& c) { c.function = &createItemFunction(*c.function, c.kernel, c.variant); }},
    {"meetings", "Fix which work-items of a sub-group are active together", kWithSubGroups, Required,
     [](Compilation& c) { addMeetings(*c.function, c.variant.isInLockstep, c.optimizer); }},
    {"checks", "Add the checker's tests", kChecked, Required,
     addKernelChecks},
    {"strip-debug-info", "Remove debug information", kOptimized, Required,
     stripDebugInfo},
    {"guard-arithmetic", "Give any division and any conversion to an integer a result", kAlways, Required,
     guardArithmetic},
    {"debuggable", "Bind primitives to the debugger's threads, and export an entry", kDebuggable, Required,
     [](Compilation& c) { makeDebuggable(*c.function, c.kernel, c.variant, c.target); }},
    {"tidy", "Put the program's own functions in SSA form", kOptimized, Optional,
     tidyUserCode},
    {"inline", "Inline all calls into the item function", kOptimized, Required,
     [](Compilation& c) { inlineEverything(*c.function); }},
    {"work-item-queries", "Replace get_global_id and the like by parameters", kOptimized, Required,
     bindQueries},
    {"lone-items", "Make local memory private, and remove the barriers", kWithLoneItems, Required,
     [](Compilation& c) { makeLocalMemoryPrivate(*c.function, c.kernel, c.variant, c.optimizer); }},
    {"separate-buffers", "Mark accesses of different buffers as independent", kWithSeparateBuffers, Optional,
     [](Compilation& c) { markSeparateBuffers(*c.function, c.kernel); }},
    {"optimize", "Run LLVM's scalar optimisations", kOptimized, Optional,
     optimizeItem},
    {"shared-memory", "Give local and program-scope variables their addresses", kOptimized, Required,
     [](Compilation& c) { c.reply.localBytes = bindSharedMemory(*c.function, c.variant, c.reply.checks); }},
    {"roll-calls", "Let long loops tell which work-items are in them", kWatched, Optional,
     [](Compilation& c) { addRollCalls(*c.function); }},
    {"plan-lanes", "Choose the width, the axis and the packing", kOptimized, Required,
     chooseLanes},
    {"prepare", "Split or join vector types, and merge neighbouring accesses", kOptimized, Required,
     prepareForPlan},
    {"sub-groups", "Make a vector a sub-group, or exchange values through memory", kOptimizedWithSubGroups, Required,
     lowerSubGroups},
    {"private-memory", "Move private arrays into the frame, interleaved by lane", kOptimized, Required,
     [](Compilation& c) { placePrivateMemory(*c.function, c.plan.choice.lanes, c.frame); }},
    {"prefetch", "Prefetch in loops that walk memory in long steps", kVectorized, Optional,
     [](Compilation& c) { c.optimizer.addPrefetches(*c.function); }},
    {"canonicalize", "Leave only two-way branches and simple loops", kVectorized, Required,
     [](Compilation& c) { c.optimizer.canonicalizeControlFlow(*c.function); }},
    {"mark-streaming", "Mark the stores that may bypass the cache", kStreaming, Optional,
     [](Compilation& c) { markStreamedStores(*c.function); }},
    {"unmasked-copies", "Copy guarded code for the vectors whose lanes all pass", kCopyable, Optional,
     [](Compilation& c) { addUnmaskedCopies(*c.function, c.layout(), c.optimizer); }},
    {"row-blocks", "Let lanes that each walk along a row move a block of it at a time", kFastVectorized, Optional,
     [](Compilation& c) { moveRowsInBlocks(*c.function, c.layout(), c.target, c.optimizer); }},
    {"plan-accesses", "Choose a strategy for each load, store and atomic operation", kVectorized, Required,
     chooseAccessStrategies},
    {"vectorize", "Make the function for a vector of work-items, as planned", kVectorized, Required,
     replaceByVectorFunction},
    {"clean-up", "Simplify the vector code", kVectorized, Optional,
     [](Compilation& c) { c.optimizer.cleanWideCode(*c.function); }},
    {"screen-calls", "Turn the primitives of screening code into tests and calls", kScalarWatched, Required,
     [](Compilation& c) { lowerScreenCalls(*c.function); }},
    {"regions", "Cut at barriers, and loop over the group's vectors in each part", kOptimized, Required,
     makeGroupFunction},
    {"entry-point", "Add the loop over groups that the driver calls", kOptimized, Required,
     addEntryPoint},
    {"finish", "Hoist out of the new loops, and relax local atomics and alignment", kOptimized, Required,
     [](Compilation& c) { c.optimizer.finish(*c.function, /*isLight=*/isExact(c)); }},
    {"external-calls", "Turn math primitives into calls of SLEEF and the C library", kAlways, Required,
     bindAllExternalCalls},
    {"source-lines", "Make the debug information name the user's own files", kWithLines, Optional,
     [](Compilation& c) { isDebuggable(c) ? moveToOwnFiles(c.module, c.ownLines) : keepOnlyLineTable(c.module, c.ownLines); }},
    {"large-functions", "Cut long blocks, which LLVM's back end is slow on", kAlways, Optional,
     [](Compilation& c) { prepareLargeFunctions(c.module, c.variant.kind); }},
});
// clang-format on

}  // namespace

std::span<const Stage> stages() { return kStages; }

size_t stageIndex(std::string_view name) {
  const auto* found = std::ranges::find(kStages, name, &Stage::name);
  if (found != kStages.end()) return found - kStages.begin();
  const auto names = llvm::map_range(kStages, [](const Stage& stage) { return stage.name; });
  throw std::runtime_error(clarify::format("there is no stage '{}'; {}", name, suggest(name, names)));
}

void runStages(Compilation& compilation, std::string_view last, const StageHooks& hooks) {
  for (const size_t end = stageIndex(last) + 1; compilation.nextStage < end;) {
    const Stage& stage = kStages[compilation.nextStage++];
    if (!stage.condition.holds(compilation)) continue;
    if (stage.need == Optional && hooks.isWanted && !hooks.isWanted(stage)) continue;
    stage.run(compilation);
    if (hooks.afterStage) hooks.afterStage(stage);
  }
}

}  // namespace clarify::compiler
