#pragma once

#include <cstdlib>
#include <memory>

#include "checker/granules.hpp"

namespace clarify::checker {

/// Which work-item accessed a granule, and when. Two stamps take 3.5 times the size of a word.
struct [[gnu::packed]] Stamp {
  static constexpr uint32_t kEndOfTime = 1U << 26;
  static constexpr uint32_t kUnknownSlot = (1U << 12) - 1;

  Stamp(uint32_t time, uint32_t item, uint32_t slot, bool isMarked)
      : time(time), isMarked(isMarked), item(item), slotHigh(slot >> 8), slotLow(slot) {}

  /// Stands for a site. Only the sites that are reached get one.
  uint32_t slot() const { return slotHigh << 8 | slotLow; }

  uint32_t time : 26;  ///< Zero if there was no access.
  uint32_t parts : 4 = 0;
  uint32_t isMarked : 1;     ///< A read is atomic, or an atomic write has a scope that is less than the device.
  uint32_t hasMany : 1 = 0;  ///< Another work-item made such an access too, and nothing ordered the two.
  uint16_t item : 12;
  uint16_t slotHigh : 4;
  uint8_t slotLow;
};

/// For each granule, the stamps of a write, of a read and of an atomic write. Pages that are never used cost nothing.
class RaceShadow {
 public:
  enum Kind : uint8_t { kWriter, kReader, kUpdater };

  RaceShadow(size_t bytes, Granules granules)
      : granules(granules),
        count_(granules.countIn(bytes) + 1),
        stamps_(static_cast<Stamp*>(std::calloc(3 * count_, sizeof(Stamp)))) {}

  /// False if there was no memory for it.
  bool exists() const { return stamps_ != nullptr; }
  Stamp& at(Kind kind, size_t byte) { return stamps_.get()[kind * count_ + (byte >> granules.shift)]; }

  const Granules granules;
  bool hasUpdaters = false;

 private:
  struct Free {
    void operator()(Stamp* stamps) const { std::free(stamps); }
  };

  size_t count_;
  std::unique_ptr<Stamp, Free> stamps_;
};

}  // namespace clarify::checker
