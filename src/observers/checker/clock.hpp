#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace clarify::checker {

/// Where a command stands: in a sequence of commands that surely run one after another, and in time.
struct Position {
  uint64_t sequence = 0;
  uint64_t enqueuedAt = 0;
};

/// A vector clock of bounded size. For each sequence it holds the latest command that something depends on, directly or
/// not. Where there are too many, the oldest give way to a horizon, and every command up to that counts as depended on.
/// So a full clock may hide a mistake, but never invents one.
class Clock {
 public:
  static constexpr size_t kMostSequences = 128;

  Clock() = default;
  /// The positions may come in any order, and may name a sequence more than once.
  Clock(std::vector<Position> positions, uint64_t horizon);

  bool covers(Position position) const;
  std::span<const Position> latest() const { return latest_; }
  uint64_t horizon() const { return horizon_; }

 private:
  std::vector<Position> latest_;  ///< Sorted by sequence.
  uint64_t horizon_ = 0;
};

}  // namespace clarify::checker
