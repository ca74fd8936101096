#pragma once

#include <functional>

namespace clarify {

/// The threads on which a device runs its commands.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Runs the task later, on one of the threads.
  virtual void post(std::function<void()> task) = 0;
  /// Calls `share` on this thread, and at the same time on up to `helpers` others that come free before that call
  /// returns. Then it waits for them, and throws what any of them threw.
  virtual void runShared(unsigned helpers, const std::function<void()>& share) = 0;
};

}  // namespace clarify
