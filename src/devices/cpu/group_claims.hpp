#pragma once

#include <atomic>

#include "rules/byte_ranges.hpp"
#include "support/arithmetic.hpp"

namespace clarify::cpu {

/// Shares out the groups of a launch. Runs shrink towards the end, so the threads seldom contend and still finish
/// together.
class GroupClaims {
 public:
  GroupClaims(uint64_t groups, unsigned threads) : groups_(groups), threads_(threads) {}

  /// Empty once all groups are taken.
  Range next() {
    uint64_t first = next_.load(std::memory_order_relaxed);
    uint64_t end = 0;
    do {
      end = first + divideRoundingUp(groups_ - first, uint64_t{4} * threads_);
    } while (first != end && !next_.compare_exchange_weak(first, end, std::memory_order_relaxed));
    return {first, end};
  }

  bool areAllTaken() const { return next_ == groups_; }

 private:
  uint64_t groups_;
  unsigned threads_;
  std::atomic<uint64_t> next_ = 0;
};

}  // namespace clarify::cpu
