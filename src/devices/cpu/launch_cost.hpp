#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "devices/cpu/thread_trials.hpp"

namespace clarify::cpu {

/// What the launches of one piece of code have cost, and from that, how many threads the next one repays. Launches that
/// run at the same time may lose each other's updates, which does no harm.
class LaunchCost {
 public:
  using Duration = std::chrono::duration<float, std::nano>;

  /// On one thread. Zero before the first launch.
  Duration expect(uint64_t items) const {
    return Duration(perItem_.load(std::memory_order_relaxed) * static_cast<float>(items));
  }
  /// One thread has spent this long on so many work-items.
  void record(Duration time, uint64_t items);
  unsigned threadsFor(uint64_t items, unsigned most);
  ThreadTrials& trials() { return trials_; }

 private:
  unsigned estimateThreads(uint64_t items, unsigned most);

  ThreadTrials trials_;
  std::atomic<float> perItem_ = 0;
  std::atomic<unsigned> lastThreads_ = 0;
  std::atomic<bool> hasJumped_ = false;
};

}  // namespace clarify::cpu
