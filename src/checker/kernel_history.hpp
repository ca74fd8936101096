#pragma once

#include "checker/pass_state.hpp"

namespace clarify::checker {

/// What the checked launches of one kernel have shown, so that later ones need not find it out again. The shadows'
/// mutex guards it.
struct KernelHistory {
  /// Whether a launch with this suspicion is to be looked into. A hash overflows in every launch, and some NaNs are
  /// meant, so after the first few launches ever fewer are.
  bool isDue(Suspicion suspicion) {
    constexpr uint64_t kAlwaysDue = 4;
    const uint64_t launches = ++suspectedLaunches[static_cast<size_t>(suspicion)];
    return suspicion == Suspicion::Fault || launches <= kAlwaysDue || std::has_single_bit(launches);
  }

  std::array<uint64_t, kSuspicions> suspectedLaunches{};
  KnownRaces races;
  bool hasLongLaunches = false;  ///< One was too long to describe all of its races.
  bool rewrites = false;         ///< A launch has written the same bytes twice, in memory that it does not read.
  uint64_t briefItems = 0;       ///< The latest launch had this many work-items, and was too short for more threads.
};

}  // namespace clarify::checker
