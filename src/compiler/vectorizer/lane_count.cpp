#include "compiler/vectorizer/lane_count.hpp"

#include "compiler/passes/regions.hpp"
#include "compiler/vectorizer/costs.hpp"
#include "compiler/vectorizer/preparation.hpp"
#include "compiler/vectorizer/waiting.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The model knows nothing of caches, and groups follow each other along x.
constexpr double kHandicapOfY = 1.6;

/// A loop that carries few values from one iteration to the next waits on their latency. More lanes fill that time.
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
      return registers > 2 * target.vectorRegisters() && size <= kLargestInterleavedFunction ? 2 : 1;
    if (loop->isInnermost()) carried = std::max(carried, registers);
  }
  // Without loops, a second register of each value shares the scalar work and overlaps the chains.
  if (carried == 0) return function.getInstructionCount() <= kLargestInterleavedFunction ? 2 : 1;
  return std::clamp(bit_floor(static_cast<unsigned>(target.vectorRegisters() / (2 * carried))), 1U, 4U);
}

bool usesVectorTypes(const Function& function) {
  return any_of(instructions(function), [](const Instruction& value) { return value.getType()->isVectorTy(); });
}

unsigned firstWideDimension(const Variant& variant) {
  if (variant.groupSize[0] != 1) return 0;
  return variant.groupSize[1] != 1 ? 1 : 2;
}

/// A vector's private memory stays small, and no vector spans two sub-groups, which reach their barriers one by one.
unsigned mostLanes(Function& item, const CodeRequest& request) {
  constexpr uint64_t kLargestFrame = uint64_t{64} << 20;
  const uint64_t fitting =
      bit_floor(std::max<uint64_t>(kLargestFrame / std::max<uint64_t>(request.kernel.privateBytes, 1), 1));
  const auto [x, y, z] = request.variant.groupSize;
  return std::min<uint64_t>(fitting, usesSubGroups(item) ? bit_ceil(subGroupSize(x, y * z)) : kMaxLanes);
}

unsigned sizeAlongLanes(const LaneLayout& layout) { return layout.groupSize[layout.dimension]; }

class LaneChooser {
 public:
  LaneChooser(Function& item, const CodeRequest& request, const Target& target, Optimizer& optimizer)
      : item_(item), request_(request), target_(target), optimizer_(optimizer), mostLanes_(mostLanes(item, request)) {}

  LaneChoice run() {
    const Variant& variant = request_.variant;
    const LaneLayout scalar{
        .dimension = firstWideDimension(variant), .groupSize = variant.groupSize, .largeRange = variant.largeRange};
    if (request_.lanes == 1 || sizeAlongLanes(scalar) == 1 || mostLanes_ == 1) {
      return {scalar, request_.onlyRemarks ? prepare(scalar).copy : nullptr,
              "its groups, its private memory or CLARIFY_LANES allow only one work-item at a time"};
    }
    LaneLayout layout = scalar;
    // Checks take far longer than arithmetic, so a second form is not worth its compile time there.
    const bool isFast = variant.kind == CodeKind::Fast;
    if (!request_.packsVectors) considerDimensions(layout);
    if (request_.packsVectors || (!request_.lanes && isFast && usesVectorTypes(item_))) {
      // Width 1 gains from this too, but the copies that are split must be made before it.
      optimizer_.joinElements(item_);
      layout.packsVectors = true;
      considerDimensions(layout);
    }
    if (best_.obstacle.empty() && bestCost_ >= scalarCost(item_, target_))
      best_.obstacle = "the gathers, scatters and masks below would cost more than vectors gain";
    if (!request_.lanes && !best_.obstacle.empty()) best_.layout = scalar;
    return std::move(best_);
  }

 private:
  LaneChoice prepare(const LaneLayout& layout) { return {layout, {&copyForWidening(item_, layout, optimizer_), {}}}; }

  /// Many kernels take their row from x and their column from y. The checker and sub-groups count lanes along x.
  void considerDimensions(LaneLayout layout) {
    consider(layout, 1);
    const bool mayTurn = layout.dimension == 0 && !contextArgument(item_, Context::LocalId, 1)->use_empty() &&
                         layout.groupSize[1] > 1 && request_.variant.kind == CodeKind::Fast && !usesSubGroups(item_);
    layout.dimension = 1;
    if (mayTurn && bestCost_ * target_.nativeLanes() > scalarCost(item_, target_)) consider(layout, kHandicapOfY);
  }

  void consider(const LaneLayout& layout, double handicap) {
    LaneChoice choice = prepare(layout);
    const ShapeAnalysis shapes = analyzeLanes(*choice.copy, layout);
    if (mayWaitForOtherItems(shapes))
      choice.obstacle = "a loop may wait for other work-items, and would never end in lockstep";
    const double cost = handicap * chooseWidth(choice, shapes);
    if (best_.copy && cost >= bestCost_) return;
    best_ = std::move(choice);
    bestCost_ = cost;
  }

  /// Gives the cost for each work-item.
  double chooseWidth(LaneChoice& choice, const ShapeAnalysis& shapes) const {
    LaneLayout& layout = choice.layout;
    if (request_.lanes) {
      layout.lanes = std::min(request_.lanes, mostLanes_);
      return costPerItem(shapes, layout);
    }
    if (layout.packsVectors) return chooseCheapestWidth(layout, shapes);
    while (layout.lanes < target_.nativeLanes() && mayDouble(layout)) layout.lanes *= 2;
    const double cost = costPerItem(shapes, layout);
    const unsigned widest = layout.lanes * interleaveFactor(*choice.copy, shapes, target_);
    while (layout.lanes < widest && mayDouble(layout)) layout.lanes *= 2;
    return std::min(cost, costPerItem(shapes, layout));
  }

  double chooseCheapestWidth(LaneLayout& layout, const ShapeAnalysis& shapes) const {
    double least = std::numeric_limits<double>::infinity();
    for (LaneLayout trial = layout; trial.lanes <= target_.nativeLanes() && mayDouble(trial);) {
      trial.lanes *= 2;
      const double cost = costPerItem(shapes, trial);
      if (cost >= least) continue;
      least = cost;
      layout = trial;
    }
    return least;
  }

  /// Beyond one register of 32-bit values, only full vectors are worth it.
  bool mayDouble(const LaneLayout& layout) const {
    const unsigned size = sizeAlongLanes(layout);
    if (layout.lanes >= mostLanes_) return false;
    if (layout.lanes < target_.nativeLanes()) return size == 0 || layout.lanes < size;
    return size != 0 && size % (2 * layout.lanes) == 0;
  }

  double costPerItem(const ShapeAnalysis& shapes, const LaneLayout& layout) const {
    const unsigned size = sizeAlongLanes(layout);
    const double usefulLanes = size ? size / static_cast<double>(divideCeil(size, layout.lanes)) : layout.lanes;
    return wideCost(shapes, layout, target_) / usefulLanes;
  }

  Function& item_;
  const CodeRequest& request_;
  const Target& target_;
  Optimizer& optimizer_;
  unsigned mostLanes_;
  LaneChoice best_;
  double bestCost_ = 0;
};

}  // namespace

LaneChoice chooseLanes(Function& item, const CodeRequest& request, const Target& target, Optimizer& optimizer) {
  LaneChoice choice = LaneChooser(item, request, target, optimizer).run();
  if (request.variant.isRowOrColumn) choice.layout.groupSize[1 - choice.layout.dimension] = 1;
  return choice;
}

}  // namespace clarify::compiler
