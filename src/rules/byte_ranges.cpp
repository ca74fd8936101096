#include "rules/byte_ranges.hpp"

#include <algorithm>

namespace clarify {

void append(Ranges& ranges, Range next) {
  if (!ranges.empty() && ranges.back().end == next.begin) {
    ranges.back().end = next.end;
  } else if (next.size() != 0) {
    ranges.push_back(next);
  }
}

Ranges unionOf(const Ranges& a, const Ranges& b) {
  Ranges sorted;
  std::ranges::merge(a, b, std::back_inserter(sorted), {}, &Range::begin, &Range::begin);
  Ranges joined;
  for (const Range& range : sorted) {
    if (joined.empty() || joined.back().end < range.begin) joined.push_back(range);
    joined.back().end = std::max(joined.back().end, range.end);
  }
  return joined;
}

Ranges rangesOf(const Box& box, const Size3& region) {
  Ranges ranges;
  for (size_t slice = 0; slice < region[2]; ++slice) {
    for (size_t row = 0; row < region[1]; ++row) {
      const size_t begin = box.offset + slice * box.slicePitch + row * box.rowPitch;
      append(ranges, {begin, begin + region[0]});
    }
  }
  return ranges;
}

std::optional<Range> firstOverlap(const Ranges& a, const Ranges& b) {
  for (auto left = a.begin(), right = b.begin(); left != a.end() && right != b.end();) {
    const Range common{std::max(left->begin, right->begin), std::min(left->end, right->end)};
    if (common.begin < common.end) return common;
    ++(left->end < right->end ? left : right);
  }
  return std::nullopt;
}

}  // namespace clarify
