#include "checker/ordering.hpp"

namespace clarify::checker {
namespace {

constexpr size_t kMostKnownChannels = 8;
/// Beyond this many, a release is not kept by itself, but counts as one of all that came before it.
constexpr size_t kMostReleases = size_t{1} << 20;
constexpr uint32_t kAllFences = kLocalFence | kGlobalFence;
constexpr uint64_t kWholeGroup = kMaxGroupSize;

uint64_t keyOf(uint64_t group, uint64_t item) { return group * (kWholeGroup + 1) + item; }
bool acquires(MemoryOrder order) { return order != MemoryOrder::Relaxed && order != MemoryOrder::Release; }
bool releases(MemoryOrder order) { return order != MemoryOrder::Relaxed && order != MemoryOrder::Acquire; }

template <class Times>
void raise(Times& times, const Times& other) {
  for (size_t i = 0; i < times.size(); ++i) times[i] = std::max(times[i], other[i]);
}

template <class Times>
Times lowerOf(Times times, const Times& other) {
  for (size_t i = 0; i < times.size(); ++i) times[i] = std::min(times[i], other[i]);
  return times;
}

}  // namespace

void Ordering::Knowledge::add(const Channel* channel, const Times& times) {
  const auto known = std::ranges::find(channels, channel, [](const auto& entry) { return entry.first; });
  if (known != channels.end()) return raise(known->second, times);
  if (channels.size() == kMostKnownChannels) {
    raise(horizon, channels.front().second);
    channels.erase(channels.begin());
  }
  channels.emplace_back(channel, times);
}

void Ordering::Knowledge::add(const Knowledge& other) {
  raise(horizon, other.horizon);
  raise(relayed, other.relayed);
  for (const auto& [channel, times] : other.channels) add(channel, times);
}

Ordering::Times Ordering::reaching(uint32_t time, MemoryScope scope, uint32_t fences) {
  if (scope == MemoryScope::WorkItem) return {};
  const uint32_t global = fences & kGlobalFence ? time : 0;
  const uint32_t local = fences & kLocalFence ? time : 0;
  if (!spansSubGroups(scope)) return {0, 0, 0, local, global};
  return {local, global, spansGroups(scope) ? global : 0, local, global};
}

bool Ordering::beginGroup(uint64_t group, uint32_t items) {
  const bool restarts = clock_ > Stamp::kEndOfTime / 2;
  if (restarts) {
    clock_ = 0;
    groupStarts_.clear();
    channels_[0].clear();
  }
  groupStarts_.emplace_back(groupStart_ = tick(), group_ = group);
  items_.assign(items, {groupStart_});
  subGroupBarriers_.assign(items / subGroupWidth_ + 1, {});
  steps_.assign(subGroupBarriers_.size(), {});
  barrier_ = {};
  hasSynchronised_ = false;
  groupFenced_ = {};
  groupSeen_ = groupAcquired_ = {};
  groupAcquiredAt_ = 0;
  if (!channels_[1].empty()) channels_[1] = {};
  copies_.clear();
  pendingCopies_.clear();
  return restarts;
}

void Ordering::shareWithGroup(Item& item) {
  groupSeen_.add(std::exchange(item.seen, {}));
  groupAcquired_.add(std::exchange(item.acquired, {}));
  groupAcquiredAt_ = std::max(groupAcquiredAt_, item.acquiredAt);
}

bool Ordering::passBarrier(uint32_t item, uint32_t fences, MemoryScope scope) {
  Item& state = items_[item];
  const bool isFirst = ++state.barriers > barrier_.count;
  if (isFirst) {
    barrier_ = {state.barriers, tick()};
    // Programs let one work-item signal for all that have made a fence, and let all rely on what one has seen.
    for (Item& other : std::span(items_).first(std::exchange(hasSynchronised_, false) ? items_.size() : 0)) {
      shareWithGroup(other);
      for (size_t reach = 0; reach < groupFenced_.size(); ++reach) {
        if (other.fenced[reach] != 0) groupFenced_[reach] = barrier_.time;
      }
    }
    raise(groupFenced_, reaching(barrier_.time, scope, fences));
    if (spansGroups(scope)) acquire(groupAcquired_, groupSeen_, scope);
  }
  state.time = barrier_.time;
  if (fences & kGlobalFence) state.epochs[0] = barrier_.time;
  if (fences & kLocalFence) state.epochs[1] = barrier_.time;
  return isFirst;
}

void Ordering::passSubGroupBarrier(uint32_t item, uint32_t fences) {
  Item& state = items_[item];
  Passage& passage = subGroupBarriers_[item / subGroupWidth_];
  if (++state.subGroupBarriers > passage.count) passage = {state.subGroupBarriers, tick()};
  shareWithGroup(state);
  state.time = std::max(state.time, passage.time);
  if (fences & kGlobalFence) state.subGroupEpochs[0] = passage.time;
  if (fences & kLocalFence) state.subGroupEpochs[1] = passage.time;
}

void Ordering::passMeeting(uint32_t item, uint32_t meeting) {
  Step& step = steps_[item / subGroupWidth_];
  const bool isNew = meeting != step.meeting || item <= step.latestItem;
  step = {meeting, item, isNew ? tick() : step.time};
  items_[item].time = std::max(items_[item].time, step.time);
}

bool Ordering::includes(MemoryScope scope, const Stamp& old, uint32_t item) const {
  if (spansGroups(scope)) return true;
  if (scope == MemoryScope::SubGroup) return isOfSameSubGroup(old, item);
  return isOfThisGroup(old) && (spansSubGroups(scope) || old.item == item);
}

void Ordering::acquire(Knowledge& into, const Knowledge& seen, MemoryScope scope) const {
  const Times limit = reaching(Stamp::kEndOfTime, scope, kAllFences);
  raise(into.horizon, lowerOf(seen.horizon, limit));
  raise(into.horizon, seen.relayed);
  for (const auto& [channel, times] : seen.channels) into.add(channel, lowerOf(times, limit));
}

void Ordering::fence(uint32_t item, uint32_t fences, MemoryScope scope, MemoryOrder order) {
  Item& state = items_[item];
  hasSynchronised_ = true;
  if (acquires(order)) {
    acquire(state.acquired, state.seen, scope);
    acquire(state.acquired, groupSeen_, scope);
    if (!state.acquired.channels.empty()) state.acquiredAt = clock_;
  }
  if (releases(order)) raise(state.fenced, reaching(state.time = tick(), scope, fences));
}

void Ordering::setAtomicOrder(uint32_t item, MemoryOrder order, MemoryScope scope) {
  items_[item].order = order;
  items_[item].scope = scope;
}

void Ordering::relay(const Item& state, Channel& channel) const {
  if (std::exchange(channel.relayingGroup, group_) != group_) channel.relayed = {};
  raise(channel.relayed, state.acquired.horizon);
  for (const auto& [other, times] : state.acquired.channels) {
    if (other != &channel) raise(channel.relayed, times);
  }
}

void Ordering::release(Item& state, uint32_t item, Channel& channel) {
  const Times limit = reaching(Stamp::kEndOfTime, state.scope, kAllFences);
  Times own = state.fenced;
  if (releases(state.order)) own.fill(state.time = tick());
  own = lowerOf(own, limit);
  if (own != Times{}) relay(state, channel);
  const auto everywhere = [](uint32_t local, uint32_t global) { return Times{local, global, global, local, global}; };
  Times ofGroup = lowerOf(own, everywhere(state.epochs[1], state.epochs[0]));
  raise(ofGroup, lowerOf(groupFenced_, limit));
  // What the work-item has learnt from other channels, or at its sub-group's barrier, goes with it.
  Times learnt = everywhere(state.subGroupEpochs[1], state.subGroupEpochs[0]);
  for (const Knowledge* knowledge : {&state.acquired, &groupAcquired_}) {
    raise(learnt, knowledge->horizon);
    for (const auto& [other, times] : knowledge->channels) {
      if (other != &channel) raise(learnt, everywhere(times[kLocalInSubGroup], times[kGlobalInSubGroup]));
    }
  }
  Times reached = own;
  raise(reached, ofGroup);
  raise(channel.horizon, releases_ < kMostReleases ? lowerOf(learnt, reached) : reached);
  if (releases_ >= kMostReleases) return;
  const size_t before = channel.releases.size();
  raise(channel.releases[keyOf(group_, item)], own);
  raise(channel.releases[keyOf(group_, kWholeGroup)], ofGroup);
  releases_ += channel.releases.size() - before;
}

void Ordering::passAtomic(uint32_t item, const void* address, bool isLocal, bool reads, bool writes) {
  Item& state = items_[item];
  auto& channels = channels_[isLocal];
  // A barrier's own fence stays within the group, where it adds nothing to the barrier.
  const bool mayRelease = writes && (releases(state.order) || state.fenced != Times{} || groupFenced_[kDevice] != 0);
  const auto known = mayRelease ? channels.try_emplace(address).first : channels.find(address);
  if (known != channels.end()) {
    hasSynchronised_ = true;
    if (reads) {
      const Times times = reaching(clock_ + 1, state.scope, kAllFences);
      const Times relayed = known->second.relayingGroup == group_ ? known->second.relayed : Times{};
      state.seen.add(&known->second, times);
      raise(state.seen.relayed, relayed);
      if (acquires(state.order)) {
        raise(state.acquired.horizon, relayed);
        state.acquired.add(&known->second, times);
        state.acquiredAt = clock_;
      }
    }
    if (mayRelease) release(state, item, known->second);
  }
  setAtomicOrder(item, MemoryOrder::Relaxed, MemoryScope::Device);
}

uint32_t Ordering::startCopy(uint64_t event) {
  copies_[pendingCopies_.emplace_back(tick())] = event;
  return clock_;
}

void Ordering::awaitCopies(uint64_t event) {
  std::erase_if(pendingCopies_, [&](uint32_t time) {
    uint64_t& own = copies_[time];
    if (own == event) own = kAwaited;
    return own == kAwaited;
  });
}

uint64_t Ordering::groupOf(const Stamp& stamp) const {
  return std::prev(std::ranges::upper_bound(groupStarts_, std::pair(uint32_t{stamp.time}, UINT64_MAX)))->second;
}

bool Ordering::covers(const Knowledge& knowledge, const Stamp& old, Reach reach) const {
  if (old.time < knowledge.horizon[reach]) return true;
  return std::ranges::any_of(knowledge.channels, [&](const auto& entry) {
    const Channel& channel = *entry.first;
    const auto isReleasedBy = [&](uint64_t item) {
      const auto release = channel.releases.find(keyOf(groupOf(old), item));
      return release != channel.releases.end() && old.time < release->second[reach];
    };
    return old.time < entry.second[reach] &&
           (old.time < channel.horizon[reach] || isReleasedBy(old.item) || isReleasedBy(kWholeGroup));
  });
}

bool Ordering::isSynchronised(const Stamp& old, uint32_t item, bool isLocal) const {
  // Once the clock has run out, times tell nothing.
  if (clock_ == Stamp::kEndOfTime - 1) return true;
  const Item& state = items_[item];
  Reach reach = isLocal ? kLocal : isOfThisGroup(old) ? kGroup : kDevice;
  if (isOfSameSubGroup(old, item)) {
    if (old.time < state.subGroupEpochs[isLocal]) return true;
    reach = isLocal ? kLocalInSubGroup : kGlobalInSubGroup;
  }
  return covers(state.acquired, old, reach) || covers(groupAcquired_, old, reach);
}

bool Ordering::hasSynchronisedSince(uint32_t item, uint32_t time) const {
  const Item& state = items_[item];
  return std::max({state.acquiredAt, groupAcquiredAt_}) >= time ||
         std::max(state.subGroupEpochs[0], state.subGroupEpochs[1]) > time || clock_ == Stamp::kEndOfTime - 1;
}

bool Ordering::hasReadSince(const Stamp& old, uint32_t item, const void* address, bool isLocal) const {
  const auto channel = channels_[isLocal].find(address);
  if (channel == channels_[isLocal].end()) return false;
  const auto isLater = [&](const auto& entry) {
    return entry.first == &channel->second && old.time < entry.second[isLocal ? kLocal : kGroup];
  };
  return std::ranges::any_of(items_[item].seen.channels, isLater) || std::ranges::any_of(groupSeen_.channels, isLater);
}

Ordering::Gap Ordering::gapAfter(const Stamp& old, uint32_t item, bool isLocal) const {
  const Item& state = items_[item];
  if (isOfThisGroup(old) && old.time < barrier_.time) return Gap::WeakBarrier;
  const Reach reach = isLocal ? kLocal : kGroup;
  const auto isAcquired = [&](Reach wanted) {
    return covers(state.acquired, old, wanted) || covers(groupAcquired_, old, wanted);
  };
  if (isAcquired(isLocal ? kLocalInSubGroup : kGlobalInSubGroup)) return Gap::NarrowScope;
  if (covers(state.seen, old, reach) || covers(groupSeen_, old, reach)) return Gap::RelaxedAtomics;
  return isAcquired(isLocal ? kGroup : kLocal) ? Gap::WeakFence : Gap::None;
}

}  // namespace clarify::checker
