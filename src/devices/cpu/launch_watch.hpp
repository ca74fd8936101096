#pragma once

#include <atomic>
#include <mutex>

#include "checker/launch_context.hpp"

namespace clarify::cpu {

/// While it exists, a thread looks each second for a group that does not end, and warns of it. Only one may exist at a
/// time, which holds since checked launches run one after another.
class LaunchWatch {
 public:
  /// What one thread is running.
  class alignas(64) Post {
   public:
    void enter(uint64_t group, bool isExact) { state_.store(2 * (group + 1) + isExact, std::memory_order_relaxed); }
    void leave() { state_.store(0, std::memory_order_relaxed); }

   private:
    friend LaunchWatch;
    std::atomic<uint64_t> state_ = 0;
    uint64_t seenState_ = 0;
    unsigned seconds_ = 0;
  };

  LaunchWatch(const KernelInfo& kernel, const LaunchBlock& launch, unsigned threads);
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

  const KernelInfo& kernel_;
  const LaunchBlock& launch_;
  std::vector<Post> posts_;
  std::mutex mutex_;
  std::vector<Report> held_;
  uint64_t seenGrowth_ = 0;
  bool hasWarned_ = false;
};

}  // namespace clarify::cpu
