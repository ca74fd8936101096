#pragma once

#include "checker/findings.hpp"

namespace clarify::checker {

/// Follows the groups of one launch, which run one after another, through their barriers. Two accesses race if they
/// have the same time, or belong to different groups. The caller holds shadowMutex.
class RaceDetector {
 public:
  RaceDetector(const LaunchContext& context, Findings& findings);

  void addShadowed(Shadow& allocation);
  void beginGroup(uint64_t group);
  void endGroup();
  void passBarrier(uint32_t item, uint32_t site, uint32_t fences);
  uint64_t group() const { return group_; }

  /// An access in the terms of the shadow.
  struct Use {
    Range bytes;
    uint32_t item;
    uint32_t site;
    bool isLocal;
    bool isAtomic;
    bool keepsValue;  ///< Work-items that all write the same value do no harm.
  };

  /// `describe` gives the KernelAccess, and is called only for a race.
  template <bool kWrites, class Describe>
  [[gnu::always_inline]] void record(RaceShadow& shadow, const Use& use, Describe describe) {
    if (use.isAtomic) hasSeenAtomic_ = true;
    const uint32_t since = use.isLocal ? groupStart_ : launchStart_;
    Stamp now(std::min(groupStart_ + items_[use.item].epochs[use.isLocal], Stamp::kEndOfTime - 1), use.item,
              std::min(use.site, Stamp::kUnknownSite), use.isAtomic);
    bool hasRaced = false;
    for (size_t at = use.bytes.begin; at < use.bytes.end; at = (at | (kWord - 1)) + 1) {
      now.bytes = ((1U << std::min(use.bytes.end - at, size_t{kWord})) - 1) << at % kWord;
      Stamp& writer = shadow.writer(at / kWord);
      Stamp& reader = shadow.reader(at / kWord);
      if (collides(writer, now, since) && !use.keepsValue && !std::exchange(hasRaced, true)) [[unlikely]]
        report(describe(), writer, true);
      if (kWrites && collides(reader, now, since) && !std::exchange(hasRaced, true)) [[unlikely]]
        report(describe(), reader, false);
      kWrites ? replace(writer, now) : addReader(reader, now, since);
    }
  }

 private:
  static constexpr size_t kWord = RaceShadow::kWordBytes;

  struct ItemState {
    std::array<uint32_t, 2> epochs;  ///< Its last barrier that fenced global memory, and local memory.
    size_t barriers;
  };
  struct BarrierArrival {
    Occurrence first;
    size_t count;
  };

  [[gnu::always_inline]] bool collides(const Stamp& old, const Stamp& now, uint32_t since) const {
    if (old.time < since || (old.bytes & now.bytes) == 0 || (old.isAtomic && now.isAtomic)) return false;
    return old.time < groupStart_ || (old.time == now.time && (old.item != now.item || old.hasManyReaders));
  }

  [[gnu::always_inline]] static void replace(Stamp& old, Stamp now) {
    if (old.time == now.time && old.item == now.item && old.isAtomic == now.isAtomic) now.bytes |= old.bytes;
    old = now;
  }

  /// Keeps the reader that the most writers would race with.
  [[gnu::always_inline]] void addReader(Stamp& old, const Stamp& now, uint32_t since) const {
    const bool staysRelevant = old.time >= since && (old.time < groupStart_ || old.time == now.time);
    if (!staysRelevant || (old.bytes & now.bytes) == 0 || old.isAtomic > now.isAtomic) {
      replace(old, now);
    } else if (old.time == now.time && old.item != now.item && old.isAtomic == now.isAtomic) {
      if (old.hasManyReaders && old.bytes == now.bytes) return;
      old.bytes &= now.bytes;
      old.hasManyReaders = 1;
    }
  }

  void report(const KernelAccess& access, const Stamp& other, bool otherWrites);

  const LaunchContext& context_;
  Findings& findings_;
  std::vector<Shadow*> shadowed_;
  uint32_t launchStart_;
  uint32_t groupStart_ = 0;
  uint64_t group_ = 0;
  std::vector<uint32_t> groupStarts_;  ///< When each group began, since the clock was last reset.
  std::vector<ItemState> items_;
  std::vector<BarrierArrival> arrivals_;  ///< At the group's first barrier, its second, and so on.
  bool hasSeenAtomic_ = false;
};

}  // namespace clarify::checker
