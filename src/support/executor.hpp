#pragma once

#include <functional>

namespace clarify {

/// The threads on which a device runs its commands.
class Executor {
 public:
  /// One thread's part in shared work. Seats are numbered from 0, and a thread gets the same one whenever it can.
  using Share = std::function<void(unsigned seat)>;

  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// The number of threads.
  virtual unsigned size() const = 0;
  /// Runs the task later, on one of the threads.
  virtual void post(std::function<void()> task) = 0;
  /// For a task that is about to end, and will wait for nothing before that. Its thread may run this one next.
  virtual void postSuccessor(std::function<void()> task) = 0;
  /// Calls `share` on this thread, and at the same time on up to `helpers` others that come free before that call
  /// returns. Then it waits for them, and throws what any of them threw. Any seat may stay empty.
  virtual void runShared(unsigned helpers, const Share& share) = 0;
};

}  // namespace clarify
