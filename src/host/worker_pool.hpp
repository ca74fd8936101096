#pragma once

#include <memory>

#include "host/affinity.hpp"
#include "support/executor.hpp"

namespace clarify::host {

/// Threads that run only on the given cores. They start with the first task, and sleep while there is none.
class WorkerPool final : public Executor {
 public:
  WorkerPool(Cores cores, unsigned threads);
  /// Does not wait, since it may run on one of the pool's own threads. They end when the tasks are done.
  ~WorkerPool() override;

  unsigned size() const override { return size_; }
  void post(std::function<void()> task) override;
  void postSuccessor(std::function<void()> task) override;
  /// Counting the caller, no more threads take part than the pool has.
  void runShared(unsigned helpers, const Share& share) override;

 private:
  class State;
  std::shared_ptr<State> state_;
  unsigned size_;
};

}  // namespace clarify::host
