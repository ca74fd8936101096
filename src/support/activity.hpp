#pragma once

#include <atomic>
#include <chrono>

namespace clarify {

/// Counts the OpenCL calls or the worker tasks that are in progress. A fork copies only the calling thread, so work on
/// other threads never ends in the child and may hold locks there. Such a child must not use the driver.
class Activity {
 public:
  // These are separate counters, so that the application's threads and the workers do not share a cache line.
  static Activity calls;
  static Activity tasks;

  void begin() {
    if (isCounted() || this == &tasks) count_.fetch_add(1, std::memory_order_relaxed);
  }
  void end() {
    if (isCounted() || this == &tasks) count_.fetch_sub(1, std::memory_order_release);
  }

  /// Waits until the workers have no task. Returns false if they still have one after that long.
  static bool awaitTasks(std::chrono::milliseconds patience);

  /// Installs the fork handlers that set isUnusableAfterFork() and generation() in a child.
  static void watchForks();
  /// Makes every later child unusable. Call it after loading something that does not survive a fork.
  static void forbidForks() { forbidsForks_ = true; }
  /// Whether this process was forked while work was in progress, or after forbidForks().
  static bool isUnusableAfterFork() { return isUnusableAfterFork_; }
  /// The number of forks that led to this process. When it changes, the driver's threads are gone.
  static unsigned generation() { return generation_; }

 private:
  static bool isCounted() { return !forbidsForks_.load(std::memory_order_relaxed); }
  static bool isIdle() { return isCounted() && calls.count_ == 0 && tasks.count_ == 0; }

  alignas(64) std::atomic<long> count_ = 0;
  static inline std::atomic<bool> forbidsForks_ = false;
  static inline bool isUnusableAfterFork_ = false;
  static inline unsigned generation_ = 0;
};

}  // namespace clarify
