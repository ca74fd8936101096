#pragma once

#include <optional>

#include "rules/memory_facts.hpp"

namespace clarify {

/// The bytes from `begin` up to but excluding `end`.
struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// Sorted ranges that neither overlap nor touch.
using Ranges = std::vector<Range>;

/// These describe one run of bytes as a box and its region.
constexpr Box lineAt(size_t offset) { return {offset, 0, 0}; }
constexpr Size3 lineOf(size_t bytes) { return {bytes, 1, 1}; }

/// From the first byte of the ranges to the last.
inline Range boundsOf(const Ranges& ranges) {
  return ranges.empty() ? Range() : Range{ranges.front().begin, ranges.back().end};
}

inline size_t totalSize(const Ranges& ranges) {
  size_t bytes = 0;
  for (const Range& range : ranges) bytes += range.size();
  return bytes;
}

/// Adds a range that lies after all the others, and joins it to the last one if they touch.
void append(Ranges& ranges, Range next);
Ranges unionOf(const Ranges& a, const Ranges& b);
Ranges rangesOf(const Box& box, const Size3& region);
std::optional<Range> firstOverlap(const Ranges& a, const Ranges& b);

}  // namespace clarify
