#include "checker/race_detector.hpp"

namespace clarify::checker {
namespace {

constexpr uint32_t kLocalFence = 1;
constexpr uint32_t kGlobalFence = 2;

/// All launches share this clock, so that the stamps of earlier ones need no clearing. When the time nears its end, a
/// new era begins and the stamps are cleared after all.
struct {
  uint64_t era = 1;
  uint32_t time = 1;
} raceClock;

}  // namespace

RaceDetector::RaceDetector(const LaunchContext& context, Findings& findings)
    : context_(context), findings_(findings), launchStart_(raceClock.time) {}

void RaceDetector::addShadowed(Shadow& allocation) {
  allocation.races.prepare(allocation.size, raceClock.era);
  shadowed_.push_back(&allocation);
}

void RaceDetector::beginGroup(uint64_t group) {
  if (raceClock.time > Stamp::kEndOfTime / 2) {
    raceClock = {raceClock.era + 1, launchStart_ = 1};
    groupStarts_.clear();
    for (Shadow* allocation : shadowed_) allocation->races.prepare(allocation->size, raceClock.era);
  }
  group_ = group;
  groupStarts_.push_back(groupStart_ = raceClock.time);
  const Size3 size = context_.sizeOfGroup(placeOf(group, context_.launch.groupCount));
  items_.assign(size[0] * size[1] * size[2], {});
  arrivals_.clear();
}

void RaceDetector::endGroup() {
  raceClock.time += std::min<size_t>(arrivals_.size() + 1, Stamp::kEndOfTime);
  const auto partial =
      std::ranges::find_if(arrivals_, [&](const BarrierArrival& at) { return at.count != items_.size(); });
  if (partial != arrivals_.end()) findings_.divergentBarrier(partial->first, partial->count, items_.size());
}

void RaceDetector::passBarrier(uint32_t item, uint32_t site, uint32_t fences) {
  ItemState& state = items_[item];
  if (state.barriers == arrivals_.size()) arrivals_.push_back({{site, {group_, item}}, 0});
  BarrierArrival& arrival = arrivals_[state.barriers++];
  arrival.count += arrival.first.site == site;
  if (fences & kGlobalFence) state.epochs[0] = state.barriers;
  if (fences & kLocalFence) state.epochs[1] = state.barriers;
}

void RaceDetector::report(const KernelAccess& access, const Stamp& other, bool otherWrites) {
  // Atomics with fences may order the two, and so may a sub-group's barrier. Neither is followed.
  if ((context_.tables.synchronizesWithAtomics && hasSeenAtomic_) || other.time == Stamp::kEndOfTime - 1) return;
  const uint64_t group = group_ - (groupStarts_.end() - std::ranges::upper_bound(groupStarts_, uint32_t{other.time}));
  const Size3& size = context_.launch.groupSize;
  const uint64_t width = subGroupSize(size[0], size[1] * size[2]);
  if (context_.tables.usesSubGroups && group == group_ && other.item / width == access.who.item / width) return;
  const ItemState& state = items_[access.who.item];
  findings_.race({.access = access,
                  .other = {other.site(), {group, other.item}},
                  .otherWrites = otherWrites,
                  .isOtherKnown = group != group_ || other.item != access.who.item,
                  .passedWeakBarrier = state.epochs[access.object->space == MemorySpace::Local] != state.barriers});
}

}  // namespace clarify::checker
