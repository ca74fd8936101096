#include "checker/byte_set.hpp"

#include <bit>

namespace clarify::checker {

Ranges ByteSet::rangesIn(Range range) const {
  Ranges ranges;
  if (isEmpty()) return ranges;
  forEachWord(range, [&](size_t index, uint64_t mask) {
    // Adding the lowest bit carries through the lowest run.
    for (uint64_t bits = words_[index] & mask; bits != 0; bits &= bits + (bits & -bits)) {
      const size_t first = std::countr_zero(bits);
      const size_t begin = index * kWordBits + first;
      append(ranges, {begin, begin + std::countr_one(bits >> first)});
    }
  });
  return ranges;
}

}  // namespace clarify::checker
