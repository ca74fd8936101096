#include "compiler/vectorizer/lane_planner.hpp"

#include "compiler/primitives.hpp"
#include "compiler/sub_groups/lowering.hpp"
#include "compiler/vectorizer/costs.hpp"
#include "compiler/vectorizer/lanes.hpp"
#include "compiler/vectorizer/preparation.hpp"
#include "compiler/vectorizer/row_blocks.hpp"
#include "compiler/vectorizer/spin_loops.hpp"
#include "compiler/vectorizer/teams.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// How many registers each value should span. A loop that carries few values from one iteration to the next waits on
/// their latency, and more lanes fill that time.
unsigned interleaveFactor(const Function& function, const ShapeAnalysis& shapes, const Target& target) {
  constexpr size_t kLargestInterleavedLoop = 200;
  constexpr size_t kLargestInterleavedFunction = 600;
  double carried = 0;
  for (const Loop* loop : shapes.loops().getLoopsInPreorder()) {
    double registers = 0;
    size_t size = 0;
    for (const BasicBlock* block : loop->blocks()) size += block->size();
    for (const PHINode& phi : loop->getHeader()->phis()) {
      if (shapes.of(&phi).isVarying()) registers += registersFor(phi.getType(), target.nativeLanes(), target);
    }
    // Values that already live on the stack cost no more there when there are twice as many.
    if (loop->isInnermost() && size > kLargestInterleavedLoop)
      return registers > 2 * target.vectorRegisters && size <= kLargestInterleavedFunction ? 2 : 1;
    if (loop->isInnermost()) carried = std::max(carried, registers);
  }
  // Without loops, a second register of each value shares the scalar work and overlaps the chains.
  if (carried == 0) return function.getInstructionCount() <= kLargestInterleavedFunction ? 2 : 1;
  return std::clamp(bit_floor(static_cast<unsigned>(target.vectorRegisters / (2 * carried))), 1U, 4U);
}

bool usesVectorTypes(const Function& function) {
  return any_of(instructions(function), [](const Instruction& value) { return value.getType()->isVectorTy(); });
}

unsigned firstWideDimension(const Variant& variant) {
  if (variant.groupSize[0] != 1 || variant.isFlat) return 0;
  return variant.groupSize[1] != 1 ? 1 : 2;
}

bool isBoundToSubGroups(const Function& item, const KernelInfo& kernel, const Variant& variant) {
  return variant.subGroupSize != 0 && hasWholeSubGroups(kernel, variant) && hasMeetings(item);
}

/// A vector's private memory must stay small. No vector may span two sub-groups that meet, nor two teams.
unsigned mostLanes(Function& item, const KernelInfo& kernel, const Variant& variant) {
  if (variant.kind == CodeKind::Exact) return 1;
  constexpr uint64_t kLargestFrame = uint64_t{64} << 20;
  const uint64_t fitting = bit_floor(std::max<uint64_t>(kLargestFrame / std::max<uint64_t>(kernel.privateBytes, 1), 1));
  return std::min<uint64_t>(fitting, isBoundToSubGroups(item, kernel, variant) ? bit_ceil(variant.subGroupSize)
                                                                               : narrowestTeam(item, variant));
}

void checkForcedChoice(const LaneChoice& choice, Function& item, const KernelInfo& kernel, const Variant& variant) {
  if (const unsigned most = mostLanes(item, kernel, variant); choice.lanes > most) {
    throw std::runtime_error(clarify::format(
        "the plan has {} lanes, but the sub-groups, the teams or the private memory of '{}' allow only {}",
        choice.lanes, kernel.name, most));
  }
  if (choice.dimension != firstWideDimension(variant) && (hasMeetings(item) || variant.isFlat))
    throw std::runtime_error("the plan turns the axis, which a kernel with sub-groups does not allow");
  if (isBoundToSubGroups(item, kernel, variant) && choice.lanes != 1 && choice.lanes < variant.subGroupSize) {
    throw std::runtime_error(clarify::format("the plan has {} lanes, but a vector must hold a whole sub-group of {}",
                                             choice.lanes, variant.subGroupSize));
  }
  if (variant.isRowOrColumn && choice.dimension > 1)
    throw std::runtime_error("the plan's axis is z, but the group is a row or a column");
}

/// Whether every plan gives the same results. Fast-math flags let LLVM round differently in each form of the code.
bool isIndifferentToPlan(const Function& item) {
  return !mayObserveSchedule(item) && !hasMeetings(item) &&
         none_of(instructions(item), [](const Instruction& instruction) {
           if (const auto* call = dyn_cast<CallInst>(&instruction); call && call->isIndirectCall())
             return true;  // It prints.
           return isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any();
         });
}

class LanePlanner {
 public:
  LanePlanner(Function& item, const KernelInfo& kernel, const Variant& variant, const PlanConstraints& constraints,
              const Target& target, Optimizer& optimizer)
      : source_(&item),
        variant_(variant),
        constraints_(constraints),
        target_(target),
        optimizer_(optimizer),
        mostLanes_(mostLanes(item, kernel, variant)),
        isBoundToSubGroups_(isBoundToSubGroups(item, kernel, variant)) {}

  PlannedLanes run() {
    const bool mayHaveRivals = variant_.kind == CodeKind::Fast && !constraints_.lanes && !constraints_.packsVectors &&
                               isIndifferentToPlan(*source_);
    PlannedLanes planned = choose();
    if (mayHaveRivals && !considered_.empty()) planned.rivals = rivalsOf(planned.plan.choice);
    return planned;
  }

 private:
  PlannedLanes choose() {
    const LaneChoice scalar{.dimension = firstWideDimension(variant_)};
    if (constraints_.lanes == 1 || sizeAlongLanes(scalar) == 1 || mostLanes_ == 1)
      return {{.choice = scalar, .scalarReason = ScalarReason::OneLaneAllowed}};
    if (isBoundToSubGroups_) return {planForSubGroups(scalar)};
    if (!constraints_.packsVectors) considerDimensions(scalar);
    if (best_.updatesRows && !constraints_.lanes && variant_.kind == CodeKind::Fast) {
      if (TemporaryFunction copy = copyWithVectorizedLoops(*source_, optimizer_))
        return {{.choice = scalar, .scalarReason = ScalarReason::AlongRows}, std::move(copy)};
    }
    const bool mayPack = !constraints_.lanes && usesVectorTypes(*source_);
    if (constraints_.packsVectors || mayPack) {
      joinElements();
      considerDimensions({.dimension = scalar.dimension, .packsVectors = true});
    }
    if (constraints_.lanes || (!best_.maySpin && best_.cost < costAtWidthOne()))
      return {{.choice = best_.choice, .joinsElements = best_.choice.packsVectors}, std::move(best_.copy)};

    // Scalar code gains from joined elements too.
    Plan plan{.choice = scalar, .joinsElements = joined_ != nullptr};
    plan.scalarReason = best_.maySpin ? ScalarReason::SpinLoop : ScalarReason::TooCostly;
    if (!best_.maySpin) plan.rejected = best_.choice;
    return {plan, std::move(joined_)};
  }

  /// A vector is a whole sub-group, or else there are none.
  Plan planForSubGroups(const LaneChoice& scalar) const {
    if (mostLanes_ < variant_.subGroupSize) return {.choice = scalar, .scalarReason = ScalarReason::OneLaneAllowed};
    if (hasWaitingLoop(*source_)) return {.choice = scalar, .scalarReason = ScalarReason::SpinLoop};
    return {.choice = {.lanes = mostLanes_}};
  }

  /// The other forms whose estimates are near the best, and the neighbouring widths, between which the model is too
  /// coarse to decide.
  std::vector<LaneChoice> rivalsOf(const LaneChoice& chosen) {
    constexpr double kDoubt = 3;
    constexpr size_t kMostRivals = 4;
    std::vector<Estimate> doubtful = considered_;
    doubtful.push_back({{.dimension = firstWideDimension(variant_)}, costAtWidthOne()});
    const double least = std::min(best_.cost, costAtWidthOne());
    constexpr double kNeighbour = 1.5;
    LaneChoice half = best_.choice;
    LaneChoice twice = best_.choice;
    half.lanes /= 2;
    twice.lanes *= 2;
    if (half.lanes > 1) doubtful.push_back({half, kNeighbour * best_.cost});
    if (mayDouble(best_.choice)) doubtful.push_back({twice, 1.01 * kNeighbour * best_.cost});
    std::ranges::sort(doubtful, {}, &Estimate::cost);
    std::vector<LaneChoice> rivals;
    for (const auto& [choice, cost] : doubtful) {
      if (choice != chosen && cost < kDoubt * least && rivals.size() < kMostRivals) rivals.push_back(choice);
    }
    return rivals;
  }

  struct Estimate {
    LaneChoice choice;
    double cost;
  };
  struct Candidate {
    LaneChoice choice;
    TemporaryFunction copy;
    double cost = 0;  ///< For each work-item.
    bool maySpin = false;
    bool updatesRows = false;
  };

  unsigned sizeAlongLanes(const LaneChoice& choice) const {
    return variant_.isFlat ? LaneLayout(choice, variant_).extent(choice.dimension)
                           : variant_.groupSize[choice.dimension];
  }

  void joinElements() {
    joined_ = copyWithJoinedElements(*source_, optimizer_);
    source_ = joined_.get();
    costAtWidthOne_.reset();
  }

  double costAtWidthOne() {
    if (!costAtWidthOne_) costAtWidthOne_ = scalarCost(*source_, target_);
    return *costAtWidthOne_;
  }

  /// Many kernels take their row from x and their column from y, so that their memory is contiguous along y. That axis
  /// is tried unless lanes along x already give the whole gain of a vector.
  void considerDimensions(LaneChoice choice) {
    consider(choice, 1);
    const bool mayTurn = choice.dimension == 0 && !contextArgument(*source_, Context::LocalId, 1)->use_empty() &&
                         variant_.groupSize[1] > 1 && !variant_.isFlat && !hasMeetings(*source_);
    choice.dimension = 1;
    if (mayTurn && best_.cost * target_.nativeLanes() > costAtWidthOne())
      consider(choice, target_.costs.lanesAlongYFactor);
  }

  void consider(const LaneChoice& choice, double costFactor) {
    const LaneLayout layout(choice, variant_);
    Candidate candidate{choice, copyForWidening(*source_, layout, optimizer_)};
    const ShapeAnalysis shapes = analyzeLanes(*candidate.copy, layout);
    candidate.maySpin = mayHaveSpinLoop(shapes);
    const RowWalks rows(shapes, target_.nativeLanes());
    candidate.updatesRows = rows.updateRowsAlone();
    candidate.cost = costFactor * chooseWidth(candidate.choice, *candidate.copy, shapes, rows);
    considered_.push_back({candidate.choice, candidate.cost});
    if (!best_.copy || candidate.cost < best_.cost) best_ = std::move(candidate);
  }

  /// Returns the cost for each work-item.
  double chooseWidth(LaneChoice& choice, const Function& copy, const ShapeAnalysis& shapes,
                     const RowWalks& rows) const {
    if (constraints_.lanes) {
      choice.lanes = std::min(constraints_.lanes, mostLanes_);
      return costPerItem(shapes, choice);
    }
    if (choice.packsVectors) return chooseCheapestWidth(choice, shapes);
    // Each lane's row is one more stream, and rows are often so far apart that all compete for one set of the cache.
    constexpr unsigned kMostWrittenRows = 8;
    const unsigned native =
        rows.includeStores() ? std::min(target_.nativeLanes(), kMostWrittenRows) : target_.nativeLanes();
    while (choice.lanes < native && mayDouble(choice)) choice.lanes *= 2;
    const double cost = costPerItem(shapes, choice);
    const unsigned widest = choice.lanes * (rows.exist() ? 1 : interleaveFactor(copy, shapes, target_));
    while (choice.lanes < widest && mayDouble(choice)) choice.lanes *= 2;
    return std::min(cost, costPerItem(shapes, choice));
  }

  double chooseCheapestWidth(LaneChoice& choice, const ShapeAnalysis& shapes) const {
    double least = std::numeric_limits<double>::infinity();
    for (LaneChoice trial = choice; trial.lanes <= target_.nativeLanes() && mayDouble(trial);) {
      trial.lanes *= 2;
      const double cost = costPerItem(shapes, trial);
      if (cost >= least) continue;
      least = cost;
      choice = trial;
    }
    return least;
  }

  /// More lanes than fill one register are only worth it if the group fills all its vectors.
  bool mayDouble(const LaneChoice& choice) const {
    const unsigned size = sizeAlongLanes(choice);
    if (choice.lanes >= mostLanes_) return false;
    if (choice.lanes < target_.nativeLanes()) return size == 0 || choice.lanes < size;
    return size != 0 && size % (2 * choice.lanes) == 0;
  }

  double costPerItem(const ShapeAnalysis& shapes, const LaneChoice& choice) const {
    const unsigned size = sizeAlongLanes(choice);
    const double usefulLanes = size ? size / static_cast<double>(divideCeil(size, choice.lanes)) : choice.lanes;
    return wideCost(shapes, LaneLayout(choice, variant_), target_) / usefulLanes;
  }

  /// The function that candidates are copied from: the item function, and later `joined_`.
  Function* source_;
  const Variant& variant_;
  const PlanConstraints& constraints_;
  const Target& target_;
  Optimizer& optimizer_;
  unsigned mostLanes_;
  bool isBoundToSubGroups_;
  TemporaryFunction joined_;
  std::optional<double> costAtWidthOne_;
  std::vector<Estimate> considered_;
  Candidate best_;
};

}  // namespace

PlannedLanes planLanes(Function& item, const KernelInfo& kernel, const Variant& variant,
                       const PlanConstraints& constraints, const Target& target, Optimizer& optimizer) {
  if (const std::optional<LaneChoice>& rival = constraints.rival) {
    checkForcedChoice(*rival, item, kernel, variant);
    const bool isScalar = rival->lanes == 1;
    return {{.choice = *rival,
             .joinsElements = rival->packsVectors || (isScalar && usesVectorTypes(item)),
             .scalarReason = isScalar ? ScalarReason::Measured : ScalarReason::None}};
  }
  if (!constraints.plan) return LanePlanner(item, kernel, variant, constraints, target, optimizer).run();
  checkForcedChoice(constraints.plan->choice, item, kernel, variant);
  return {*constraints.plan};
}

}  // namespace clarify::compiler
