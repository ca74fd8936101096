#pragma once

#include <cstring>

#include "checker/granules.hpp"

// The quick search for races. It may notice one where there is none, since it knows only barriers and not the order
// that atomics or sub-groups give. The RaceDetector has the last word.
//
// A stamp has 32 bits, so four are handled at a time. From the highest bits down it holds a group, an epoch, a
// work-item, three flags and the parts of the granule. The epoch counts the barriers that fence the memory.

namespace clarify::checker {

struct StampLayout {
  static constexpr uint32_t kParts = 0xf;
  static constexpr uint32_t kHasPlainRead = 1U << 4;
  static constexpr uint32_t kHasAtomicWrite = 1U << 5;
  static constexpr uint32_t kManyItems = 1U << 6;
  static constexpr unsigned kItemShift = 7;
  static constexpr unsigned kIdentityBits = 32 - kItemShift;

  StampLayout(unsigned itemBits, unsigned epochBits)
      : epochShift(kItemShift + itemBits),
        groupShift(epochShift + epochBits),
        groupMask(static_cast<uint32_t>(~uint64_t{0} << groupShift)),
        epochMask(~groupMask & ~0U << epochShift) {}

  /// The stamp of the group's first work-item. A group field of all ones stands for many groups.
  uint32_t identity(uint64_t group, uint32_t epoch) const {
    const uint64_t many = uint64_t{groupMask} >> groupShift;
    return (epoch << epochShift & epochMask) | (many == 0 ? 0 : (group < many ? group : group % many) << groupShift);
  }

  unsigned epochShift;
  unsigned groupShift;
  uint32_t groupMask;
  uint32_t epochMask;
};

/// The accesses of neighbouring work-items that lie side by side.
struct LaneRun {
  Range range() const { return {begin, begin + size_t{bytes} * lanes}; }

  size_t begin;
  uint32_t bytes;  ///< Of each lane.
  uint32_t lanes;
  uint32_t stamp;  ///< The identity of the first lane.
};

struct Noticed {
  bool isAnything() const { return overwrites != 0 || races || readsUnwritten; }
  void add(const Noticed& run, unsigned firstLane) {
    overwrites |= run.overwrites << firstLane;
    races |= run.races;
    readsUnwritten |= run.readsUnwritten;
  }

  uint64_t overwrites = 0;  ///< The lanes that write where another work-item has. That is harmless if they agree.
  bool races = false;
  bool readsUnwritten = false;
};

/// Whether a write would leave the memory as it is. Another thread's kernel may be writing there too.
inline bool isSameAsStored(const std::byte* memory, const std::byte* value, size_t bytes) {
  return std::memcmp(memory, value, bytes) == 0;
}

/// The stamps of some memory from the byte `origin` on. `others` has those of reads and atomics, and is null if the
/// kernel only writes the memory.
struct StampSheet {
  uint32_t* writers;
  uint32_t* others;
  size_t origin;
  Granules granules;
};

namespace stamps {

using Four = uint32_t __attribute__((vector_size(16)));

// Conditions are masks of all ones or all zeros, so that one text serves a single stamp and four.
inline uint32_t isZero(uint32_t bits) { return -static_cast<uint32_t>(bits == 0); }
inline Four isZero(Four bits) { return static_cast<Four>(bits == 0); }
inline bool holdsForAny(uint32_t condition) { return condition != 0; }
inline bool holdsForAny(Four condition) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(condition);
  return (halves[0] | halves[1]) != 0;
}
template <class Bits>
Bits choose(Bits condition, Bits yes, Bits no) {
  return (yes & condition) | (no & ~condition);
}

template <class Bits>
struct Comparison {
  [[gnu::always_inline]] Comparison(const StampLayout& layout, Bits old, Bits now) {
    const Bits differing = old ^ now;
    isSameItem = isZero(differing & ~(StampLayout::kManyItems - 1));
    isSameGroup = isZero(differing & layout.groupMask);
    const Bits isOrdered = isSameItem | (isSameGroup & ~isZero(differing & layout.epochMask));
    clashes = ~(isOrdered | isZero(old & now & StampLayout::kParts));
  }

  /// What is left in the slot. A stamp that clashes stays, and from then on stands for both.
  [[gnu::always_inline]] Bits merge(const StampLayout& layout, Bits old, Bits now) const {
    constexpr uint32_t kKinds = StampLayout::kHasPlainRead | StampLayout::kHasAtomicWrite;
    const Bits both = (old & (now | ~StampLayout::kParts)) | (now & kKinds) | StampLayout::kManyItems |
                      (~isSameGroup & layout.groupMask);
    // Another group may yet clash with what this one did before a barrier.
    const Bits kept = old & (isSameItem | (isSameGroup & (layout.groupMask != 0 ? kKinds : 0)));
    return choose(clashes, both, now | kept);
  }

  Bits isSameItem;
  Bits isSameGroup;
  Bits clashes;
};

template <class Bits>
Bits load(const uint32_t* stamps) {
  Bits bits;
  std::memcpy(&bits, stamps, sizeof bits);
  return bits;
}

/// Stamps one granule or four. Returns where it writes over another work-item's write, and adds to `races`.
template <AccessMode kMode, class Bits>
[[gnu::always_inline]] inline Bits apply(const StampLayout& layout, const StampSheet& sheet, size_t granule, Bits now,
                                         Bits& races) {
  const Bits written = load<Bits>(sheet.writers + granule);
  const Comparison<Bits> writer(layout, written, now);
  if constexpr (kMode == AccessMode::Write) {
    if (sheet.others) races |= Comparison<Bits>(layout, load<Bits>(sheet.others + granule), now).clashes;
    const Bits merged =
        holdsForAny(writer.clashes) ? writer.merge(layout, written, now) : now | (written & writer.isSameItem);
    std::memcpy(sheet.writers + granule, &merged, sizeof merged);
    return writer.clashes;
  } else {
    constexpr uint32_t kOwnKind = kMode == AccessMode::Read          ? StampLayout::kHasPlainRead
                                  : kMode == AccessMode::AtomicWrite ? StampLayout::kHasAtomicWrite
                                                                     : 0;
    constexpr uint32_t kRivalKind =
        kOwnKind == 0 ? 0 : kOwnKind ^ (StampLayout::kHasPlainRead | StampLayout::kHasAtomicWrite);
    const Bits old = load<Bits>(sheet.others + granule);
    const Comparison<Bits> other(layout, old, now);
    races |= writer.clashes | (other.clashes & ~isZero(old & kRivalKind));
    const Bits merged = other.merge(layout, old, now | kOwnKind);
    std::memcpy(sheet.others + granule, &merged, sizeof merged);
    return Bits{};
  }
}

}  // namespace stamps

/// Where several lanes lie in one granule, only the stamp of the last stays. So that one stands for them all, as long
/// as the old stamps are of the same part. Returns where it has stopped.
template <AccessMode kMode>
size_t stampSharedGranules(const StampLayout layout, const StampSheet sheet, const LaneRun run, Range part,
                           Noticed& noticed) {
  using stamps::Four;
  const size_t size = sheet.granules.size();
  const int laneShift = std::countr_zero(run.bytes);
  const uint32_t lastPart = sheet.granules.partsOf({size - run.bytes, size});
  Four races{};
  for (; part.begin + 4 * size <= part.end; part.begin += 4 * size) {
    const size_t granule = (part.begin - sheet.origin) >> sheet.granules.shift;
    const Four old = stamps::load<Four>(sheet.writers + granule) |
                     stamps::load<Four>((sheet.others ? sheet.others : sheet.writers) + granule);
    if (stamps::holdsForAny(old & (StampLayout::kParts & ~lastPart))) break;
    const Four lanes =
        (Four{1, 2, 3, 4} * static_cast<uint32_t>(size) + static_cast<uint32_t>(part.begin - run.begin - 1)) >>
        laneShift;
    const Four overwrites = stamps::apply<kMode>(layout, sheet, granule,
                                                 (run.stamp | lastPart) + (lanes << StampLayout::kItemShift), races);
    if (!stamps::holdsForAny(overwrites)) continue;
    for (unsigned i = 0; i < 4; ++i) noticed.overwrites |= uint64_t{overwrites[i] & 1} << lanes[i];
  }
  noticed.races |= stamps::holdsForAny(races);
  return part.begin;
}

/// Stamps those bytes of the run that lie in `part`.
template <AccessMode kMode>
[[gnu::always_inline]] inline void stampRun(const StampLayout layout, const StampSheet sheet, const LaneRun run,
                                            Range part, Noticed& noticed) {
  using stamps::Four;
  const Granules granules = sheet.granules;
  size_t at = part.begin;
  if (run.bytes == granules.size() && (at & (run.bytes - 1)) == 0) {
    Four races{};
    for (; at + 4 * run.bytes <= part.end; at += 4 * run.bytes) {
      const uint32_t lane = (at - run.begin) >> granules.shift;
      const Four now = (run.stamp | StampLayout::kParts) + ((Four{0, 1, 2, 3} + lane) << StampLayout::kItemShift);
      const Four overwrites = stamps::apply<kMode>(layout, sheet, (at - sheet.origin) >> granules.shift, now, races);
      if (!stamps::holdsForAny(overwrites)) continue;
      for (unsigned i = 0; i < 4; ++i) noticed.overwrites |= uint64_t{overwrites[i] & 1} << (lane + i);
    }
    noticed.races |= stamps::holdsForAny(races);
    if (at == part.end) return;
  }
  if (run.bytes < granules.size() && std::has_single_bit(run.bytes) && (at & (granules.size() - 1)) == 0 &&
      run.begin % run.bytes == 0) {
    at = stampSharedGranules<kMode>(layout, sheet, run, {at, part.end}, noticed);
    if (at == part.end) return;
  }
  uint32_t races = 0;
  uint32_t lane = at == run.begin ? 0 : static_cast<uint32_t>(at - run.begin) / run.bytes;
  for (size_t laneEnd = run.begin + size_t{lane + 1} * run.bytes; at < part.end; laneEnd += run.bytes, ++lane) {
    const uint32_t identity = run.stamp + (lane << StampLayout::kItemShift);
    for (const size_t end = std::min(laneEnd, part.end); at < end;) {
      const size_t next = std::min(granules.endOfGranuleAt(at), end);
      const uint32_t overwrites = stamps::apply<kMode>(layout, sheet, (at - sheet.origin) >> granules.shift,
                                                       identity | granules.partsOf({at, next}), races);
      noticed.overwrites |= uint64_t{overwrites & 1} << lane;
      at = next;
    }
  }
  noticed.races |= races != 0;
}

}  // namespace clarify::checker
