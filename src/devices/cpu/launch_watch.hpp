#pragma once

#include <atomic>
#include <mutex>

#include "checker/launch_context.hpp"
#include "devices/cpu/loop_census.hpp"

namespace clarify::cpu {

/// While it exists, a thread keeps looking where the work-items are, and warns of a group that does not end. Only one
/// may exist at a time, which holds since checked launches run one after another.
class LaunchWatch {
 public:
  /// What one thread is running.
  class alignas(64) Post {
   public:
    void enter(uint64_t group, bool isExact) { state_.store(2 * (group + 1) + isExact, std::memory_order_relaxed); }
    LoopCensus& census() { return census_; }
    void leave() { state_.store(0, std::memory_order_relaxed); }

   private:
    friend LaunchWatch;
    std::atomic<uint64_t> state_ = 0;
    uint64_t seenState_ = 0;
    unsigned looks_ = 0;
    LoopCensus census_;
  };

  LaunchWatch(const Module& module, const KernelInfo& kernel, const LaunchBlock& launch, unsigned threads);
  LaunchWatch(const LaunchWatch&) = delete;
  LaunchWatch& operator=(const LaunchWatch&) = delete;
  ~LaunchWatch();

  Post& post(unsigned thread) { return posts_.at(thread); }
  /// Findings wait for the end of their launch. These are published with the warning, since they may be its cause.
  void hold(const Report& finding);

 private:
  class Watcher;

  /// Returns the reports to publish.
  std::vector<Report> look();
  /// Returns a report with the loops that work-items are in. The command gets it too, in case the program is ended.
  Report takeCensus();

  const Module& module_;
  const KernelInfo& kernel_;
  const LaunchBlock& launch_;
  std::vector<Post> posts_;
  std::mutex mutex_;
  std::vector<Report> held_;
  uint64_t seenGrowth_ = 0;
  bool hasWarned_ = false;
  bool hasNotedPosition_ = false;
};

}  // namespace clarify::cpu
