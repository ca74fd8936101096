#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "checker/race_shadow.hpp"

namespace clarify::checker {

/// Which accesses of a launch happen before which, as far as one thread can tell from the groups that it runs in turn.
/// Barriers, fences, atomics and the waits for copies give the order. Where following it exactly would take more than
/// linear time, this assumes that there is an order, so it can miss a race but never invents one.
///
/// Times are ticks of one clock. A work-item's time moves on at each barrier, and whenever it releases what it did.
class Ordering {
 public:
  explicit Ordering(uint32_t subGroupWidth) : subGroupWidth_(subGroupWidth) {}

  /// Returns true if the clock had to start again, which makes all earlier stamps meaningless.
  bool beginGroup(uint64_t group, uint32_t items);

  /// Returns whether the work-item is the first to pass.
  bool passBarrier(uint32_t item, uint32_t fences, MemoryScope scope);
  void passSubGroupBarrier(uint32_t item, uint32_t fences);
  /// The work-item goes on from a meeting in lockstep. Those that go on together come in order, and get one new time.
  void passMeeting(uint32_t item, uint32_t meeting);
  void fence(uint32_t item, uint32_t fences, MemoryScope scope, MemoryOrder order);
  /// For the work-item's next atomic operation. Without it, that is relaxed and has the scope of the device.
  void setAtomicOrder(uint32_t item, MemoryOrder order, MemoryScope scope);
  MemoryScope scopeOfNextAtomic(uint32_t item) const { return items_[item].scope; }
  /// Whether the scope includes both the work-item and the one that made the stamp. Two scopes are inclusive if each
  /// does, whether or not they are the same.
  bool includes(MemoryScope scope, const Stamp& old, uint32_t item) const;
  bool isOfSameSubGroup(const Stamp& old, uint32_t item) const {
    return isOfThisGroup(old) && old.item / subGroupWidth_ == item / subGroupWidth_;
  }
  void passAtomic(uint32_t item, const void* address, bool isLocal, bool reads, bool writes);

  /// An asynchronous copy has a time of its own, which this returns.
  uint32_t startCopy(uint64_t event);
  void awaitCopies(uint64_t event);
  bool isCopy(const Stamp& stamp) const { return !copies_.empty() && copies_.contains(stamp.time); }

  uint32_t timeOf(uint32_t item) const { return items_[item].time; }
  bool isOfThisGroup(const Stamp& stamp) const { return stamp.time >= groupStart_; }
  uint64_t groupOf(const Stamp& stamp) const;

  /// Whether the stamped access happens before what the work-item does now, or before a copy that it starts.
  [[gnu::always_inline]] bool isBefore(const Stamp& old, uint32_t item, bool isLocal, bool isForCopy) const {
    if (old.time == 0 || (isLocal && !isOfThisGroup(old))) return true;
    if (isCopy(old)) return copies_.at(old.time) == kAwaited;
    if (isOfThisGroup(old) && (old.time < items_[item].epochs[isLocal] || (old.item == item && !isForCopy)))
      return true;
    return isSynchronised(old, item, isLocal);
  }
  /// Whether the work-item can have learnt of another's access since that time, other than by the group's barrier.
  bool hasSynchronisedSince(uint32_t item, uint32_t time) const;
  bool hasPassedFenceOver(const Stamp& old, uint32_t item, bool isLocal) const {
    return old.time < items_[item].epochs[isLocal];
  }

  /// Why an access is not before the work-item's, if the program seems to have tried.
  enum class Gap : uint8_t { None, WeakBarrier, WeakFence, NarrowScope, RelaxedAtomics };
  Gap gapAfter(const Stamp& old, uint32_t item, bool isLocal) const;
  /// Whether the work-item has read the atomic variable since the stamp, and knows that others release through it.
  bool hasReadSince(const Stamp& old, uint32_t item, const void* address, bool isLocal) const;

 private:
  static constexpr uint64_t kAwaited = 0;

  /// A time for each of: local memory, global memory within the group, and global memory across groups. Then the first
  /// two again, within the sub-group.
  enum Reach : uint8_t { kLocal, kGroup, kDevice, kLocalInSubGroup, kGlobalInSubGroup };
  using Times = std::array<uint32_t, 5>;

  /// What has been released through one atomic variable.
  struct Channel {
    std::unordered_map<uint64_t, Times> releases;  ///< By work-item or by group: its accesses before these times.
    Times horizon{};  ///< Every access before these times, since a releaser had itself acquired something.
    /// What releasers of one group had acquired from farther away. Others of that group get it with any scope.
    Times relayed{};
    uint64_t relayingGroup = 0;
  };
  /// The channels that were read, each with the times until which its releases count.
  struct Knowledge {
    void add(const Channel* channel, const Times& times);
    void add(const Knowledge& other);

    std::vector<std::pair<const Channel*, Times>> channels;
    Times horizon{};
    Times relayed{};
  };
  struct Item {
    uint32_t time;
    uint32_t barriers = 0;
    uint32_t subGroupBarriers = 0;
    std::array<uint32_t, 2> epochs{};  ///< When it last passed a barrier that fenced global memory, and local memory.
    std::array<uint32_t, 2> subGroupEpochs{};
    uint32_t acquiredAt = 0;
    MemoryOrder order = MemoryOrder::Relaxed;
    MemoryScope scope = MemoryScope::Device;
    Times fenced{};  ///< What its next relaxed write releases.
    Knowledge seen;  ///< What its next fence acquires.
    Knowledge acquired;
  };
  struct Passage {
    uint32_t count = 0;
    uint32_t time = 0;
  };
  struct Step {
    uint32_t meeting = 0;
    uint32_t latestItem = 0;
    uint32_t time = 0;
  };

  uint32_t tick() { return clock_ = std::min(clock_ + 1, Stamp::kEndOfTime - 1); }
  static Times reaching(uint32_t time, MemoryScope scope, uint32_t fences);
  void shareWithGroup(Item& item);
  void acquire(Knowledge& into, const Knowledge& seen, MemoryScope scope) const;
  void relay(const Item& state, Channel& channel) const;
  void release(Item& state, uint32_t item, Channel& channel);
  bool isSynchronised(const Stamp& old, uint32_t item, bool isLocal) const;
  bool covers(const Knowledge& knowledge, const Stamp& old, Reach reach) const;

  uint32_t subGroupWidth_;
  uint32_t clock_ = 0;
  uint32_t groupStart_ = 0;
  uint64_t group_ = 0;
  std::vector<std::pair<uint32_t, uint64_t>> groupStarts_;
  std::vector<Item> items_;
  Passage barrier_;
  std::vector<Passage> subGroupBarriers_;
  std::vector<Step> steps_;       ///< The latest of each sub-group.
  bool hasSynchronised_ = false;  ///< The group has made a fence or an atomic operation since its last barrier.
  Times groupFenced_{};
  Knowledge groupSeen_;
  Knowledge groupAcquired_;
  uint32_t groupAcquiredAt_ = 0;
  std::array<std::unordered_map<const void*, Channel>, 2> channels_;  ///< In global memory, and in local memory.
  size_t releases_ = 0;
  std::map<uint32_t, uint64_t> copies_;  ///< The event of each of the group's copies, by its time.
  std::vector<uint32_t> pendingCopies_;
};

}  // namespace clarify::checker
