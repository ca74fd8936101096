#include "support/activity.hpp"

#include <pthread.h>

#include <thread>

namespace clarify {

constinit Activity Activity::calls;
constinit Activity Activity::tasks;

bool Activity::awaitTasks(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (tasks.count_ != 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

void Activity::watchForks() {
  // A worker may still be finishing its task just after the application has seen the command end. Waiting briefly for
  // it keeps the child usable.
  const auto letWorkersSettle = [] {
    if (isCounted()) awaitTasks(std::chrono::milliseconds(25));
  };
  pthread_atfork(letWorkersSettle, nullptr, [] {
    ++generation_;
    isUnusableAfterFork_ |= !isIdle();
  });
}

}  // namespace clarify
