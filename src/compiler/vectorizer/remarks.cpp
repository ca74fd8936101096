#include "compiler/vectorizer/remarks.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <set>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/memory.hpp"
#include "compiler/vectorizer/operations.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class Remarks {
 public:
  Remarks(Function& function, const LaneLayout& layout, const Target& target)
      : shapes_(analyzeLanes(function, layout)),
        guesser_(shapes_, std::max(layout.lanes, target.nativeLanes())),
        target_(target) {
    addLoops(shapes_.schedule().function());
    for (Instruction& instruction : instructions(function)) add(instruction.getDebugLoc(), describe(instruction));
  }

  std::string text() const {
    std::string all;
    for (const auto& [file, line, column, remark] : remarks_)
      all += clarify::format("{}:{}:{}: remark: {}\n", file, line, column, remark);
    return all;
  }

 private:
  void add(const DebugLoc& place, std::string remark) {
    // An instruction that was merged from several lines has none, but its function's call may.
    const DILocation* known = place.get();
    while (known && known->getLine() == 0) known = known->getInlinedAt();
    if (known && !remark.empty())
      remarks_.emplace(known->getFilename().str(), known->getLine(), known->getColumn(), std::move(remark));
  }

  void addLoops(const Level& level) {
    for (const Step& step : level.steps) {
      if (!step.loop && step.divergent && !(level.loop && level.loop->isLoopExiting(step.block)))
        add(step.block->getTerminator()->getDebugLoc(), "work-items may part here, so both sides run under masks");
      if (!step.loop) continue;
      add(step.loop->loop->getStartLoc(),
          step.loop->divergent ? "work-items leave this loop at different times, so it runs until the last one does"
                               : "work-items run this loop together");
      addLoops(*step.loop);
    }
  }

  std::string describe(Instruction& instruction) {
    if (instruction.isAtomic() && !isa<FenceInst>(instruction))
      return "this atomic operation runs for one work-item at a time";
    if (isa<LoadInst, StoreInst>(instruction)) return describeAccess(instruction);
    const auto* call = dyn_cast<CallInst>(&instruction);
    const bool isScalarCall = call && !isBarrier(*call) && !isWidenable(*call) && shapes_.of(call).isVarying();
    return isScalarCall && !calleeName(*call).starts_with(kLibmPrefix) ? "this call runs for one work-item at a time"
                                                                       : "";
  }

  std::string describeAccess(Instruction& access) {
    const bool isStore = isa<StoreInst>(access);
    const char* what = isStore ? "store" : "load";
    const Value* address = getLoadStorePointerOperand(&access);
    const Stride stride = guesser_.strideOf(address);
    const std::string slow = isStore ? "scatter" : "gather";
    if (access.isVolatile())
      return clarify::format("this {} is volatile, so it runs for one work-item at a time", what);
    if (!stride) return slow + ": the addresses of neighbouring work-items are not known to be evenly spaced";
    if (*stride == 0 && !isa<AllocaInst>(getUnderlyingObject(address)))
      return clarify::format("one {} serves all work-items", what);
    if (!isDenseAccess(getLoadStoreType(&access), *stride, isStore, target_))
      return clarify::format("{}: neighbouring work-items are {} bytes apart", slow, *stride);
    return clarify::format(
        "vector {}{}", what,
        shapes_.of(address).isVarying() ? ", or a " + slow + " where a test finds the addresses uneven" : "");
  }

  ShapeAnalysis shapes_;
  StrideGuesser guesser_;
  const Target& target_;
  std::set<std::tuple<std::string, unsigned, unsigned, std::string>> remarks_;
};

}  // namespace

std::string remarksOn(const std::string& kernel, Function& prepared, const LaneLayout& layout,
                      std::string_view obstacle, const Target& target) {
  const std::string groups = join(layout.groupSize, "x");
  const std::string verdict = layout.lanes > 1
                                  ? clarify::format("runs {} work-items at a time in groups of {}{}{}", layout.lanes,
                                                    groups, layout.dimension == 1 ? ", along y" : "",
                                                    layout.packsVectors ? ", and keeps vector types whole" : "")
                                  : clarify::format("is not vectorised in groups of {}, since {}", groups, obstacle);
  return clarify::format("remark: '{}' {}\n", kernel, verdict) + Remarks(prepared, layout, target).text();
}

}  // namespace clarify::compiler
