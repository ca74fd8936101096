#pragma once

#include <functional>
#include <memory>

#include "devices/cpu/host.hpp"

namespace clarify::cpu {

/// Threads that keep to some cores. They start with the first task, and sleep when there is none.
class WorkerPool {
 public:
  WorkerPool(Cores cores, unsigned threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  /// Does not wait, since it may run on one of the pool's own threads. They end when the tasks are done.
  ~WorkerPool();

  unsigned size() const { return size_; }
  void post(std::function<void()> task);

  /// Calls `share` on this thread, and on up to `helpers` workers that come free before that call returns. Then it
  /// waits for them, and throws what any of them threw.
  void runShared(unsigned helpers, const std::function<void()>& share);

 private:
  class State;
  std::shared_ptr<State> state_;
  unsigned size_;
};

}  // namespace clarify::cpu
