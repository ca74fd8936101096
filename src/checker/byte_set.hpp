#pragma once

#include "rules/byte_ranges.hpp"

namespace clarify::checker {

/// A set of an object's bytes, stored as one bit for each byte.
class ByteSet {
 public:
  explicit ByteSet(size_t size) : words_(size / kWordBits + 1) {}

  bool isEmpty() const { return usedWords_ == 0; }

  void assign(Range range, bool isMember) {
    forEachWord(range, [&](size_t index, uint64_t mask) {
      uint64_t& word = words_[index];
      usedWords_ -= word != 0;
      word = isMember ? word | mask : word & ~mask;
      usedWords_ += word != 0;
    });
  }

  bool intersects(Range range) const {
    uint64_t found = 0;
    forEachWord(range, [&](size_t index, uint64_t mask) { found |= words_[index] & mask; });
    return found != 0;
  }

  Ranges rangesIn(Range range) const;

 private:
  static constexpr size_t kWordBits = 64;

  template <class Visit>
  static void forEachWord(Range range, Visit visit) {
    for (size_t at = range.begin; at < range.end; at = (at | (kWordBits - 1)) + 1) {
      const size_t count = std::min(range.end - at, kWordBits);
      visit(at / kWordBits, ~uint64_t{0} >> (kWordBits - count) << at % kWordBits);
    }
  }

  std::vector<uint64_t> words_;
  size_t usedWords_ = 0;
};

}  // namespace clarify::checker
