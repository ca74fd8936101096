#include "compiler/vectorizer/access_planner.hpp"

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/operations.hpp"
#include "compiler/vectorizer/scattered_access.hpp"
#include "compiler/vectorizer/shared_updates.hpp"
#include "compiler/vectorizer/transposition.hpp"
#include "protocol/launch_abi.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using enum AccessStrategy;

/// The budget for unrolled accesses in one kernel, in lanes. It bounds the compile time of a long kernel.
constexpr size_t kMostUnrolledLanes = 768;

AccessKind kindOf(const Instruction& access) {
  if (isa<LoadInst>(access)) return AccessKind::Load;
  return isa<StoreInst>(access) ? AccessKind::Store : AccessKind::Atomic;
}

/// Whether it is a load or a store that may be merged with those of other lanes.
bool isPlain(Instruction& access) {
  return !access.isAtomic() && !access.isVolatile() && elementBytes(getLoadStoreType(&access)) != 0;
}

int64_t totalBytes(const Type* type) { return elementCount(type) * elementBytes(type); }

/// Whether the address is made with an exclusive or, as in sorting networks and butterflies.
bool swapsNeighbours(const Value& value, unsigned depth = 0) {
  constexpr unsigned kDeepest = 4;
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || depth == kDeepest) return false;
  if (instruction->getOpcode() == Instruction::Xor) return true;
  return (isa<GetElementPtrInst, CastInst>(value) || instruction->getOpcode() == Instruction::Add) &&
         any_of(instruction->operand_values(),
                [&](const Value* operand) { return swapsNeighbours(*operand, depth + 1); });
}

/// Says which strategies give correct code for one access.
class Legality {
 public:
  Legality(const AccessSite& site, const LaneAnalysis& analysis, const Target& target)
      : site_(site),
        access_(*site.instruction),
        shapes_(analysis.shapes),
        lanes_(analysis.layout.lanes),
        target_(target) {}

  bool allows(AccessStrategy strategy) const {
    if (runsOnce(access_, shapes_)) return strategy == Uniform;
    if (strategy == LaneLoop) return true;
    if (isa<AtomicRMWInst>(access_))
      return strategy == Reduction ? isSharedUpdate(access_, shapes_) : strategy == Unrolled && site_.hasAllLanes;
    if (!isPlain(access_)) return false;
    Type* type = getLoadStoreType(&access_);
    const bool isStore = isa<StoreInst>(access_);
    switch (strategy) {
      case Broadcast: return site_.stride == 0;
      case Dense: return site_.stride.value_or(0) != 0 && isDenseAccess(type, *site_.stride, isStore, target_);
      case Permute:
        return !isStore && site_.hasAllLanes && getLoadStoreAddressSpace(&access_) == kLocalSpace &&
               !type->isVectorTy() && elementBytes(type) == kWordBytes && target_.hasGathers &&
               lanes_ >= target_.nativeLanes();
      case Gather: return !isStore && canLoadByElementsOrWords();
      case Scatter: return isStore;
      case Unrolled:
        return isStore ? site_.hasAllLanes : loadsWholeValuePerLane(totalBytes(type)) || canLoadByElementsOrWords();
      default: return false;
    }
  }

  /// Whether the strategy only works after a test at run time.
  bool needsFallback(AccessStrategy strategy) const {
    if (strategy != Broadcast && strategy != Dense) return false;
    return site_.testsStride || (strategy == Dense && needsFullMask(site_, target_));
  }

 private:
  /// Bytes and shorts are loaded as part of a word, and finding that word takes offsets from a common base.
  bool canLoadByElementsOrWords() const {
    return elementBytes(getLoadStoreType(&access_)) >= kWordBytes ||
           hasNarrowOffsets(getLoadStorePointerOperand(&access_), shapes_);
  }

  const AccessSite& site_;
  Instruction& access_;
  const ShapeAnalysis& shapes_;
  unsigned lanes_;
  const Target& target_;
};

/// Chooses among the legal strategies.
class AccessPlanner {
 public:
  AccessPlanner(const LaneAnalysis& analysis, const Target& target) : analysis_(analysis), target_(target) {}

  AccessPlan plan(const AccessSite& site) {
    const Legality legality(site, analysis_, target_);
    AccessPlan plan{kindOf(*site.instruction), site.stride};
    for (const AccessStrategy cheap : {Uniform, Reduction, Broadcast, Dense}) {
      if (!legality.allows(cheap)) continue;
      plan.strategy = cheap;
      if (legality.needsFallback(cheap)) plan.fallback = perLaneStrategy(site, legality, /*isFallback=*/true);
      return plan;
    }
    plan.strategy = perLaneStrategy(site, legality, /*isFallback=*/false);
    return plan;
  }

 private:
  bool claimUnrolling() { return (unrolledLanes_ += analysis_.layout.lanes) <= kMostUnrolledLanes; }

  /// A fallback rarely runs, so there short code matters more than fast code.
  AccessStrategy perLaneStrategy(const AccessSite& site, const Legality& legality, bool isFallback) {
    Instruction& access = *site.instruction;
    if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) {
      // Updates of local memory become plain loads and stores, which are cheap enough to be worth unrolling.
      const bool isLocal = update->getPointerAddressSpace() == kLocalSpace;
      return isLocal && legality.allows(Unrolled) && claimUnrolling() ? Unrolled : LaneLoop;
    }
    if (!isPlain(access)) return LaneLoop;
    if (legality.allows(Permute) && swapsNeighbours(*getLoadStorePointerOperand(&access))) return Permute;
    const AccessStrategy best =
        isa<LoadInst>(access) ? loadStrategy(access.getType(), isFallback) : storeStrategy(site, isFallback);
    return legality.allows(best) ? best : LaneLoop;
  }

  AccessStrategy loadStrategy(const Type* type, bool isFallback) {
    if (isFallback) return target_.hasGathers && elementCount(type) == 1 ? Gather : LaneLoop;
    // One load for each lane and a transposition beat a gather for each element.
    if (totalBytes(type) >= kLargeValueBytes) return Unrolled;
    return target_.hasGathers && (target_.hasFastGathers || !claimUnrolling()) ? Gather : Unrolled;
  }

  AccessStrategy storeStrategy(const AccessSite& site, bool isFallback) {
    const Type* type = getLoadStoreType(site.instruction);
    const bool mayScatter = target_.hasScatters && elementBytes(type) >= kWordBytes && elementCount(type) <= 2;
    // The processors whose gathers are slow have still slower scatters.
    if (mayScatter && target_.hasFastGathers) return Scatter;
    // Groups permute data in local memory, so there a guessed stride often fails and the fallback is not rare.
    const bool runsOften = !isFallback || getLoadStoreAddressSpace(site.instruction) == kLocalSpace;
    const LaneLayout& layout = analysis_.layout;
    const bool isCheapToExtract = elementCount(type) <= 4 || layout.packsVectors || canTranspose(type, layout.lanes);
    if (site.hasAllLanes && runsOften && isCheapToExtract && claimUnrolling()) return Unrolled;
    return mayScatter ? Scatter : LaneLoop;
  }

  const LaneAnalysis& analysis_;
  const Target& target_;
  size_t unrolledLanes_ = 0;
};

/// Empty if the plan is right.
std::string_view faultOf(const AccessPlan& plan, const AccessSite& site, const Legality& legality) {
  if (plan.kind != kindOf(*site.instruction)) return "is for another kind of access";
  if (plan.stride && plan.stride != site.stride) return "has a stride that the address does not have";
  if (!legality.allows(plan.strategy)) return "has a strategy that cannot make this access";
  if (!legality.needsFallback(plan.strategy)) return "";
  if (!plan.fallback) return "needs a fallback, since its strategy rests on a test at run time";
  if (!legality.allows(*plan.fallback) || legality.needsFallback(*plan.fallback))
    return "has a fallback that cannot make this access";
  return "";
}

}  // namespace

LaneAnalysis::LaneAnalysis(Function& item, const LaneLayout& layout)
    : layout(layout), shapes(analyzeLanes(item, layout)), guesser(shapes, layout.lanes) {
  addSites(shapes.schedule().function(), layout.fillsAllVectors());
}

/// This finds each node's mask as the vectoriser will.
void LaneAnalysis::addSites(const LoopLevel& level, bool entersWithAllLanes) {
  const bool levelHasAllLanes = entersWithAllLanes && !(level.loop && level.divergent);
  SmallVector<bool> hasAllLanes;
  for (const ScheduleNode& node : level.nodes) {
    hasAllLanes.push_back(node.sameLanesAs ? hasAllLanes[*node.sameLanesAs] : levelHasAllLanes && node.waiting.empty());
    if (node.loop) {
      addSites(*node.loop, hasAllLanes.back());
      continue;
    }
    for (Instruction& access : *node.block) {
      if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(access)) continue;
      const Value* address = getLoadStorePointerOperand(&access);
      const Stride stride = isPlain(access) ? guesser.strideOf(address) : Stride();
      sites.push_back({&access, stride, stride && guesser.needsTest(address, hasAllLanes.back()), hasAllLanes.back()});
    }
  }
}

bool isDenseAccess(Type* type, int64_t stride, bool isStore, const Target& target) {
  constexpr int64_t kSparsest = 4;
  const int64_t bytes = elementBytes(type);
  if (bytes == 0 || stride % bytes != 0 || magnitude(stride) > kLocalMargin / kMaxLanes) return false;
  const int64_t step = std::abs(stride / bytes);
  const int64_t elements = elementCount(type);
  if (step == 0 || step == elements) return true;
  return step < elements ? !isStore : step <= kSparsest * elements && (!isStore || target.hasMaskRegisters);
}

bool mayIgnoreMask(const AccessSite& site) {
  // Local memory has a margin around it, so the addresses of inactive lanes can be read there.
  const auto* load = dyn_cast<LoadInst>(site.instruction);
  return site.hasAllLanes || (load && load->getPointerAddressSpace() == kLocalSpace);
}

bool needsFullMask(const AccessSite& site, const Target& target) {
  const Type* type = getLoadStoreType(site.instruction);
  const bool lanesOverlap = std::abs(*site.stride) < totalBytes(type);
  return !mayIgnoreMask(site) && (lanesOverlap || !target.hasMaskedAccess(elementBytes(type)));
}

std::vector<AccessPlan> planAccesses(const LaneAnalysis& analysis, const Target& target) {
  AccessPlanner planner(analysis, target);
  std::vector<AccessPlan> plans;
  plans.reserve(analysis.sites.size());
  for (const AccessSite& site : analysis.sites) plans.push_back(planner.plan(site));
  return plans;
}

void checkAccessPlans(ArrayRef<AccessPlan> plans, const LaneAnalysis& analysis, const Target& target) {
  if (plans.size() != analysis.sites.size()) {
    throw std::runtime_error(
        clarify::format("the plan has {} accesses, but the function has {}", plans.size(), analysis.sites.size()));
  }
  for (const auto [index, plan, site] : enumerate(plans, analysis.sites)) {
    const std::string_view fault = faultOf(plan, site, Legality(site, analysis, target));
    if (fault.empty()) continue;
    std::string instruction;
    raw_string_ostream(instruction) << *site.instruction;
    throw std::runtime_error(clarify::format("access {} of the plan {}:\n{}", index + 1, fault, instruction));
  }
}

}  // namespace clarify::compiler
