#pragma once

#include <atomic>

namespace clarify {

/// Counts work in progress. Whatever is in progress at a fork never ends in the child, and may hold locks there.
class Activity {
 public:
  // Apart, so that the application's threads and the workers do not share a cache line.
  static Activity calls;
  static Activity tasks;

  void begin() { count_.fetch_add(1, std::memory_order_relaxed); }
  void end() { count_.fetch_sub(1, std::memory_order_release); }

  /// From now on, each child of a fork finds out whether it may go on.
  static void watchForks();
  /// For something that no child can use.
  static void forbidForks() { tasks.count_ |= kForGood; }
  /// Whether this process is a child that may not.
  static bool isCutOff() { return isCutOff_; }
  /// It differs in a child, whose threads are gone.
  static unsigned generation() { return generation_; }

 private:
  static constexpr long kForGood = 1L << 60;

  static bool isIdle() { return calls.count_ == 0 && tasks.count_ == 0; }

  alignas(64) std::atomic<long> count_ = 0;
  static inline bool isCutOff_ = false;
  static inline unsigned generation_ = 0;
};

}  // namespace clarify
