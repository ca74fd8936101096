#pragma once

#include <bit>
#include <compare>
#include <map>
#include <vector>

#include "rules/byte_ranges.hpp"

namespace clarify::checker {

/// The place of an entry in a RangeIndex. No two entries of an index ever have the same key.
struct RangeKey {
  auto operator<=>(const RangeKey&) const = default;

  unsigned sizeClass = 0;  ///< The range is shorter than two to this power.
  size_t begin = 0;
  size_t end = 0;
  uint64_t serial = 0;
};

/// Ranges that may overlap, each with a value. They are sorted by their rough size first, so a search need only look a
/// known distance back among those of each size.
template <class Value>
class RangeIndex {
 public:
  bool isEmpty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }

  RangeKey insert(Range range, Value value) {
    const RangeKey key{static_cast<unsigned>(std::bit_width(range.size())), range.begin, range.end, ++count_};
    entries_.emplace(key, std::move(value));
    return key;
  }

  void erase(const RangeKey& key) { entries_.erase(key); }

  /// Null if the entry has been erased.
  const Value* find(const RangeKey& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

  std::vector<RangeKey> overlapping(Range range, size_t most = SIZE_MAX) const {
    std::vector<RangeKey> keys;
    for (auto entry = entries_.begin(); entry != entries_.end() && keys.size() < most && range.size() != 0;) {
      const RangeKey& key = entry->first;
      const size_t longest = key.sizeClass == 0 ? 0 : SIZE_MAX >> (64 - key.sizeClass);
      const size_t earliest = range.begin - std::min(range.begin, longest);
      if (key.begin < earliest) {
        entry = entries_.lower_bound({key.sizeClass, earliest});
      } else if (key.begin >= range.end) {
        entry = entries_.lower_bound({key.sizeClass + 1});
      } else if (key.end <= range.begin) {
        entry = entries_.lower_bound({key.sizeClass, key.begin, range.begin + 1});
      } else {
        keys.push_back(entry++->first);
      }
    }
    return keys;
  }

 private:
  std::map<RangeKey, Value> entries_;
  uint64_t count_ = 0;
};

}  // namespace clarify::checker
