#pragma once

#include "checker/object_table.hpp"
#include "checker/screen_stamps.hpp"
#include "support/check_set.hpp"

namespace clarify::checker {

/// The shadow of one thread's local memory under screening code: a mark for each unwritten byte, and the stamps.
class LocalScreen {
 public:
  LocalScreen(const LaunchContext& context, ObjectTable& objects, CheckSet checks);

  /// For ScreenHooks::localMarksDistance.
  ptrdiff_t marksDistance() const { return marksDistance_; }
  void beginGroup();
  void passBarrier();
  void mark(const TrackedObject& object, Range bytes, bool isUnwritten);
  /// Removes the stamps that stand for this work-item alone.
  void forget(const TrackedObject& object, Range bytes, uint32_t item);

  /// The run's stamp is the number of its first work-item, and its offset counts from the start of the object.
  template <AccessMode kMode>
  [[gnu::always_inline]] Noticed record(const TrackedObject& object, LaneRun run) {
    Noticed noticed;
    if (checksUnwritten_) {
      std::byte* marks = marksOf(object.base + run.begin);
      const size_t bytes = run.range().size();
      noticed.readsUnwritten =
          kMode != AccessMode::Write && std::find(marks, marks + bytes, kUnwritten) != marks + bytes;
      if (isWrite(kMode)) std::fill_n(marks, bytes, std::byte());
    }
    run.stamp = stampOf(run.stamp);
    if (const StampSheet& sheet = objects_[object.number].sheet; sheet.writers)
      stampRun<kMode>(layout_, sheet, run, run.range(), noticed);
    return noticed;
  }

  /// The usual case, in which fours of work-items use neighbouring granules that no other has used since the barrier.
  /// Returns false if the access is not of that kind, and must still be recorded. Any object may be given.
  [[gnu::always_inline]] bool recordIfUndisputed(uint32_t number, const CheckSite& site, uint32_t item, uint64_t mask,
                                                 uintptr_t address) {
    using stamps::Four;
    if (number >= objects_.size()) return false;
    const Object& object = objects_[number];
    const StampSheet sheet = object.sheet;
    const size_t lanes = std::countr_one(mask);
    const size_t bytes = lanes * site.bytes;
    const size_t offset = address - reinterpret_cast<uintptr_t>(object.base);
    if (!sheet.writers || site.bytes != sheet.granules.size() || (mask & (mask + 1)) != 0 || lanes % 4 != 0 ||
        site.kind > SiteKind::Write || site.isVolatile || offset > object.size || bytes > object.size - offset ||
        (offset & (site.bytes - 1)) != 0)
      return false;

    const bool writes = site.kind == SiteKind::Write;
    uint32_t* writers = sheet.writers + (offset >> sheet.granules.shift);
    uint32_t* others = sheet.others + (offset >> sheet.granules.shift);
    Four now = (stampOf(item) | StampLayout::kParts) + (Four{0, 1, 2, 3} << StampLayout::kItemShift);
    for (size_t lane = 0; lane < lanes; lane += 4, now += 4 << StampLayout::kItemShift) {
      const Four other = stamps::load<Four>(others + lane);
      if (stamps::holdsForAny(isDisputed(stamps::load<Four>(writers + lane), now) | isDisputed(other, now)))
        return false;
      const Four stamp = writes ? now
                                : now | StampLayout::kHasPlainRead |
                                      (other & stamps::isZero((other ^ now) >> StampLayout::kItemShift));
      std::memcpy((writes ? writers : others) + lane, &stamp, sizeof stamp);
    }
    if (!checksUnwritten_) return true;
    std::byte* marks = marksOf(object.base + offset);
    if (writes) std::memset(marks, 0, bytes);
    return writes || !std::memchr(marks, std::to_integer<int>(kUnwritten), bytes);
  }

 private:
  static constexpr std::byte kUnwritten{0xff};
  static constexpr unsigned kItemBits = std::bit_width(kMaxGroupSize - 1);

  struct Object {
    std::byte* base = nullptr;
    size_t size = 0;
    std::vector<uint32_t> stamps;
    StampSheet sheet{};
  };

  /// Whether the old stamp is of this epoch, and not only of the same work-item.
  static stamps::Four isDisputed(stamps::Four old, stamps::Four now) {
    const stamps::Four differing = old ^ now;
    return stamps::isZero(differing >> (StampLayout::kItemShift + kItemBits)) &
           ~stamps::isZero(differing / StampLayout::kManyItems);
  }
  uint32_t stampOf(uint32_t item) const { return identity_ + (item << StampLayout::kItemShift); }
  std::byte* marksOf(const std::byte* bytes) { return marks_.data() + kLocalMargin + (bytes - memory_); }

  const bool checksUnwritten_;
  const StampLayout layout_{kItemBits, StampLayout::kIdentityBits - kItemBits};
  const std::byte* memory_;
  std::vector<std::byte> marks_;  ///< They have the same margins as the memory, which vector code may read.
  ptrdiff_t marksDistance_;
  std::vector<Object> objects_;  ///< By number.
  uint32_t epoch_ = 0;
  uint32_t identity_ = 0;
};

}  // namespace clarify::checker
