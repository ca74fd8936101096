#pragma once

#include <span>
#include <utility>

#include "rules/byte_ranges.hpp"

namespace clarify::checker {

inline constexpr size_t kWordBits = 64;

/// Bit sets have a bit for each byte. This calls `visit` with the index of each word that holds bits of the range, and
/// with a mask of them.
template <class Visit>
[[gnu::always_inline]] inline void forEachWord(Range range, Visit visit) {
  for (size_t at = range.begin; at < range.end; at = (at | (kWordBits - 1)) + 1) {
    const size_t count = std::min(range.end - at, kWordBits);
    visit(at / kWordBits, ~uint64_t{0} >> (kWordBits - count) << at % kWordBits);
  }
}

/// Appends the runs of set bits. The lowest bit stands for the byte `first`.
void appendRuns(Ranges& ranges, uint64_t bits, size_t first);

/// A set of an object's bytes. It takes no memory until it first has a member.
class ByteSet {
 public:
  explicit ByteSet(size_t size) : size_(size) {}

  bool isEmpty() const { return usedWords_ == 0; }

  [[gnu::always_inline]] void assign(Range range, bool isMember) {
    if (!isMember && isEmpty()) return;
    if (words_.empty()) allocate();
    forEachWord(range, [&](size_t index, uint64_t mask) {
      uint64_t& word = words_[index];
      usedWords_ -= word != 0;
      word = isMember ? word | mask : word & ~mask;
      usedWords_ += word != 0;
    });
  }

  [[gnu::always_inline]] bool intersects(Range range) const {
    uint64_t found = 0;
    if (!isEmpty()) forEachWord(range, [&](size_t index, uint64_t mask) { found |= words_[index] & mask; });
    return found != 0;
  }

  Ranges rangesIn(Range range) const;

  uint64_t word(size_t index) const { return index < words_.size() ? words_[index] : 0; }
  void allocate() { words_.resize(size_ / kWordBits + 1); }
  /// Threads may replace different words at the same time, once the set is allocated. They then give the sum of the
  /// results to `recount`.
  ptrdiff_t replaceWord(size_t index, uint64_t bits);
  void recount(ptrdiff_t change) { usedWords_ += change; }

 private:
  size_t size_;
  std::vector<uint64_t> words_;
  size_t usedWords_ = 0;
};

}  // namespace clarify::checker
