#pragma once

#include <string>

#include "observers/checker/range_index.hpp"

namespace clarify::checker {

/// Finds out whether the application changes or frees memory that it must leave alone for a while, by comparing two
/// hashes. All ranges are addresses.
class ChangeWatch {
 public:
  /// Of more than this, only an even sample is hashed.
  static constexpr size_t kMostHashed = size_t{4} << 20;

  /// Absent if the memory cannot be read.
  std::optional<RangeKey> begin(const Ranges& ranges);
  /// Tells whether the memory has changed. False if the watch was cancelled.
  bool end(const RangeKey& watch);

  void cancel(const RangeKey& watch) { watches_.erase(watch); }
  /// For bytes that a command writes, since a change there no longer points at the application.
  void cancelOverlapping(Range written);
  void cancelAll() { watches_.clear(); }

 private:
  struct Watch {
    Ranges sample;
    std::string digest;
  };

  RangeIndex<Watch> watches_;
};

}  // namespace clarify::checker
