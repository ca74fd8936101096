#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "support/arithmetic.hpp"

namespace clarify {

/// Shares out a range of numbers among the seats of an Executor. Each seat has a part of its own, so a thread that has
/// the same seat next time finds its data in its cache. It takes from the other parts only when its own is done. Runs
/// shrink towards the end of a part, so the threads seldom contend and still finish together.
class RangeClaims {
 public:
  struct Run {
    uint64_t begin;
    uint64_t end;

    uint64_t size() const { return end - begin; }
  };

  /// With one part, the numbers are handed out in order. Only the end of a part makes a run shorter than `shortest`.
  RangeClaims(uint64_t count, unsigned seats, unsigned parts, uint64_t shortest = 1)
      : seats_(seats),
        partCount_(std::min(parts, kMostParts)),
        runsPerPart_(4 * divideRoundingUp(seats, partCount_)),
        shortest_(shortest) {
    const uint64_t each = count / partCount_;
    const uint64_t spare = count % partCount_;
    for (uint64_t i = 0, begin = 0; i < partCount_; ++i) {
      parts_[i] = {begin, begin + each + (i < spare ? 1 : 0)};
      begin = parts_[i].end;
    }
  }

  /// One thread's way through the parts.
  class Taker {
   public:
    Taker(RangeClaims& claims, unsigned seat) : claims_(claims), part_(seat * claims.partCount_ / claims.seats_) {}

    /// Empty once all numbers are taken.
    Run next(uint64_t longest = UINT64_MAX) {
      for (; visited_ < claims_.partCount_; ++visited_, part_ = part_ + 1 == claims_.partCount_ ? 0 : part_ + 1) {
        if (const Run run = claims_.takeFrom(claims_.parts_[part_], longest); run.size() != 0) return run;
      }
      return {};
    }

   private:
    RangeClaims& claims_;
    unsigned part_;
    unsigned visited_ = 0;
  };

  // These two are only for times when no thread takes any numbers.

  /// Makes the runs short enough for more seats than there were at first.
  void spreadOver(unsigned seats) {
    seats_ = seats;
    runsPerPart_ = 4 * divideRoundingUp(seats, partCount_);
    shortest_ = 1;
  }

  bool areAllTaken() const {
    return std::all_of(parts_.begin(), parts_.begin() + partCount_, [](const Part& p) { return p.next == p.end; });
  }

 private:
  static constexpr unsigned kMostParts = 64;

  /// It has a cache line to itself. An unused one is not initialised, which std::atomic would do.
  struct alignas(64) Part {
    uint64_t next;
    uint64_t end;
  };

  Run takeFrom(Part& part, uint64_t longest) const {
    const std::atomic_ref next(part.next);
    for (uint64_t first = next.load(std::memory_order_relaxed); first != part.end;) {
      const uint64_t left = part.end - first;
      const uint64_t wanted = left < 2 * shortest_ ? left : std::max(divideRoundingUp(left, runsPerPart_), shortest_);
      const uint64_t end = first + std::min(wanted, longest);
      if (next.compare_exchange_weak(first, end, std::memory_order_relaxed)) return {first, end};
    }
    return {};
  }

  unsigned seats_;
  unsigned partCount_;
  uint64_t runsPerPart_;
  uint64_t shortest_;
  std::array<Part, kMostParts> parts_;
};

}  // namespace clarify
