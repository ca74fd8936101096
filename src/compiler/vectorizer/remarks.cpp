#include "compiler/vectorizer/remarks.hpp"

#include <llvm/IR/DebugInfoMetadata.h>

#include <map>
#include <set>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/operations.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

struct Place {
  std::string file;
  unsigned line;
  unsigned column;  ///< Zero if the instruction was merged from several on one line.

  auto operator<=>(const Place&) const = default;
};

std::optional<Place> placeOf(const DebugLoc& location) {
  // An instruction that was merged from several lines has no line, but the call that it was inlined at may have one.
  const DILocation* known = location.get();
  while (known && known->getLine() == 0) known = known->getInlinedAt();
  if (!known) return std::nullopt;
  return Place{known->getFilename().str(), known->getLine(), known->getColumn()};
}

/// Whether the block ends with the test that leads to an unmasked copy.
bool testsAllLanes(const BasicBlock* block) {
  const auto* branch = block ? dyn_cast<BranchInst>(block->getTerminator()) : nullptr;
  return branch && branch->isConditional() && isCallOf(*branch->getCondition(), Primitive::AllLanes);
}

/// A branch or a loop of the source may have several copies. It gets one remark, for the last of these that any is.
enum class Masking : uint8_t { None, Masked, HasUnmaskedCopy };

class Remarks {
 public:
  Remarks(const LaneAnalysis& analysis, ArrayRef<AccessPlan> plans, bool isRejected)
      : shapes_(analysis.shapes), isRejected_(isRejected) {
    visit(shapes_.schedule().function());
    for (const auto& [place, masking] : loops_) {
      add(place, describeLoop(masking));
      // The test before a loop's first iteration has the loop's place, and would only repeat its remark.
      if (masking != Masking::None) branches_.erase(place);
    }
    for (const auto& [place, masking] : branches_) add(place, describeBranch(masking));
    for (const auto [site, plan] : zip(analysis.sites, plans))
      add(placeOf(site.instruction->getDebugLoc()), describeAccess(site, plan));
  }

  std::string text() const {
    std::string all;
    for (const auto& [place, remark] : remarks_) {
      all += clarify::format("{}:{}{}: remark: {}\n", place.file, place.line,
                             place.column ? clarify::format(":{}", place.column) : "", remark);
    }
    return all;
  }

 private:
  void add(const std::optional<Place>& place, std::string remark) {
    if (place && !remark.empty()) remarks_.emplace(*place, std::move(remark));
  }

  static void note(std::map<Place, Masking>& places, const DebugLoc& location, Masking masking) {
    if (const auto place = placeOf(location)) places[*place] = std::max(places[*place], masking);
  }

  void visit(const LoopLevel& level) {
    for (const ScheduleNode& node : level.nodes) {
      if (node.loop) {
        visitLoop(*node.loop);
        continue;
      }
      if (node.divergent && !(level.loop && level.loop->isLoopExiting(node.block))) visitBranch(*node.block);
      for (const Instruction& instruction : *node.block) {
        if (isScalarCall(instruction)) add(placeOf(instruction.getDebugLoc()), oneAtATime("this call"));
      }
    }
  }

  void visitLoop(const LoopLevel& level) {
    const Masking own = level.divergent ? Masking::Masked : Masking::None;
    note(loops_, level.loop->getStartLoc(), testsAllLanes(level.loop->getLoopLatch()) ? Masking::HasUnmaskedCopy : own);
    visit(level);
  }

  void visitBranch(const BasicBlock& block) {
    const BasicBlock* before = block.getSinglePredecessor();
    const bool hasCopy = testsAllLanes(before) && before->getTerminator()->getSuccessor(1) == &block;
    // The branch that follows the unmasked copy of a loop belongs to that loop's remark.
    if (hasCopy && shapes_.loops().getLoopFor(before) != shapes_.loops().getLoopFor(&block)) return;
    note(branches_, block.getTerminator()->getDebugLoc(), hasCopy ? Masking::HasUnmaskedCopy : Masking::Masked);
  }

  /// The C library is only called for rare arguments, so those calls are not worth a remark.
  bool isScalarCall(const Instruction& instruction) const {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call && shapes_.of(call).isVarying() && !isWidenable(*call) && !isCallOf(*call, kIsMeeting) &&
           !isCallOf(*call, Primitive::LibmFunction);
  }

  std::string oneAtATime(std::string_view subject) const {
    return clarify::format("{} {} for one work-item at a time", subject, isRejected_ ? "would run" : "runs");
  }

  std::string describeBranch(Masking masking) const {
    if (masking == Masking::HasUnmaskedCopy) {
      return isRejected_ ? ""
                         : "a vector whose work-items all pass this guard runs a copy without masks, and any other "
                           "runs under masks";
    }
    return isRejected_ ? "would need masks: work-items may part here"
                       : "work-items may part here, so both sides run under masks";
  }

  std::string describeLoop(Masking masking) const {
    if (isRejected_)
      return masking == Masking::Masked ? "would need masks: work-items leave this loop at different times" : "";
    if (masking == Masking::HasUnmaskedCopy)
      return "this loop runs without masks until a work-item of the vector leaves it, and then under masks";
    return masking == Masking::Masked
               ? "work-items leave this loop at different times, so it runs until the last one does"
               : "work-items run this loop together";
  }

  std::string describeAccess(const AccessSite& site, const AccessPlan& plan) const {
    using enum AccessStrategy;
    if (isRejected_ && is_contained({Uniform, Broadcast, Dense, Reduction}, plan.strategy)) return "";
    if (plan.strategy == Reduction) return "one atomic operation serves all work-items";
    const std::string_view what = plan.kind == AccessKind::Store ? "store" : "load";
    const std::string_view slow = plan.kind == AccessKind::Store ? "scatter" : "gather";
    if (plan.strategy == Uniform || plan.strategy == Broadcast)
      return clarify::format("one {} serves all work-items", what);
    if (site.instruction->isAtomic()) return oneAtATime("this atomic operation");
    if (site.instruction->isVolatile()) return oneAtATime(clarify::format("this {} is volatile, so it", what));
    if (plan.strategy == Permute && !isRejected_)
      return "vector load and a permutation, or a gather where a test finds the addresses far apart";
    if (plan.strategy == Dense) {
      if (!site.testsStride) return clarify::format("vector {}", what);
      return clarify::format("vector {}, or a {} where a test finds the addresses uneven", what, slow);
    }
    return clarify::format("{}{}: {}", isRejected_ ? "would need a " : "", slow,
                           plan.stride ? clarify::format("neighbouring work-items are {} bytes apart", *plan.stride)
                                       : "the addresses of neighbouring work-items are not known to be evenly spaced");
  }

  const ShapeAnalysis& shapes_;
  bool isRejected_;
  std::map<Place, Masking> branches_;
  std::map<Place, Masking> loops_;
  std::set<std::pair<Place, std::string>> remarks_;
};

std::string_view describe(ScalarReason reason) {
  switch (reason) {
    case ScalarReason::SpinLoop: return "a loop may wait for other work-items, and would never end in lockstep";
    case ScalarReason::TooCostly: return "its gathers, scatters and masks would cost more than vectors gain";
    case ScalarReason::AlongRows: return "each work-item's own loop along its row is vectorised instead";
    case ScalarReason::Measured: return "scalar code was faster when both were timed";
    default: return "its groups, its private memory or CLARIFY_LANES allow only one work-item at a time";
  }
}

}  // namespace

std::string remarkOnLanes(const std::string& kernel, const Plan& plan, const Variant& variant, bool hasVectorTypes) {
  const LaneLayout layout(plan.choice, variant);
  const std::string groups = layout.groupSize[0] == 0 ? "any size" : clarify::join(layout.groupSize, "x");
  if (layout.lanes == 1) {
    return clarify::format("remark: '{}' is not vectorised in groups of {}, since {}\n", kernel, groups,
                           describe(plan.scalarReason));
  }
  return clarify::format("remark: '{}' runs {} work-items at a time in groups of {}{}{}\n", kernel, layout.lanes,
                         groups, layout.dimension == 1 ? ", along y" : "",
                         layout.packsVectors && hasVectorTypes ? ", and keeps vector types whole" : "");
}

std::string remarksOnLines(const LaneAnalysis& analysis, ArrayRef<AccessPlan> plans, bool isRejected) {
  return Remarks(analysis, plans, isRejected).text();
}

}  // namespace clarify::compiler
