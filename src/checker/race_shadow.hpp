#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>

namespace clarify::checker {

/// Which work-item last accessed a word of four bytes, and when. Two stamps take 3.5 times the word's size.
struct [[gnu::packed]] Stamp {
  static constexpr uint32_t kEndOfTime = 1U << 26;
  static constexpr uint32_t kUnknownSite = (1U << 12) - 1;

  Stamp(uint32_t time, uint32_t item, uint32_t site, bool isAtomic)
      : time(time), isAtomic(isAtomic), item(item), siteHigh(site >> 8), siteLow(site) {}

  uint32_t site() const { return siteHigh << 8 | siteLow; }

  uint32_t time : 26;  ///< It advances with each group, and at each barrier that fences this memory.
  uint32_t bytes : 4 = 0;
  uint32_t isAtomic : 1;
  uint32_t hasManyReaders : 1 = 0;  ///< Another work-item read these bytes at the same time.
  uint16_t item : 12;
  uint16_t siteHigh : 4;
  uint8_t siteLow;
};

/// The stamps of a writer and of a reader for each word. Time only advances, so old stamps need no clearing.
class RaceShadow {
 public:
  static constexpr size_t kWordBytes = 4;

  /// Makes sure that the stamps exist. They are cleared if the clock was reset, which `era` counts.
  void prepare(size_t bytes, uint64_t era) {
    if (std::exchange(era_, era) == era) return;
    words_ = bytes / kWordBytes + 1;
    stamps_.reset();
    // Pages that are never used cost nothing.
    stamps_.reset(static_cast<Stamp*>(std::calloc(2 * words_, sizeof(Stamp))));
    if (stamps_) return;
    era_ = 0;
    throw std::bad_alloc();
  }

  Stamp& writer(size_t word) { return stamps_.get()[word]; }
  Stamp& reader(size_t word) { return stamps_.get()[words_ + word]; }

 private:
  struct Free {
    void operator()(Stamp* stamps) const { std::free(stamps); }
  };

  std::unique_ptr<Stamp, Free> stamps_;
  size_t words_ = 0;
  uint64_t era_ = 0;
};

}  // namespace clarify::checker
