#include "checker/byte_set.hpp"

#include <bit>
#include <utility>

namespace clarify::checker {

void appendRuns(Ranges& ranges, uint64_t bits, size_t first) {
  // Adding the lowest bit carries through the lowest run.
  for (; bits != 0; bits &= bits + (bits & -bits)) {
    const size_t skipped = std::countr_zero(bits);
    append(ranges, {first + skipped, first + skipped + std::countr_one(bits >> skipped)});
  }
}

Ranges ByteSet::rangesIn(Range range) const {
  Ranges ranges;
  if (isEmpty()) return ranges;
  forEachWord(range, [&](size_t index, uint64_t mask) { appendRuns(ranges, words_[index] & mask, index * kWordBits); });
  return ranges;
}

ptrdiff_t ByteSet::replaceWord(size_t index, uint64_t bits) {
  if (word(index) == bits) return 0;
  return static_cast<ptrdiff_t>(bits != 0) - static_cast<ptrdiff_t>(std::exchange(words_[index], bits) != 0);
}

}  // namespace clarify::checker
