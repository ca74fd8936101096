#include "support/activity.hpp"

#include <pthread.h>

#include <thread>

namespace clarify {

constinit Activity Activity::calls;
constinit Activity Activity::tasks;

void Activity::watchForks() {
  // A worker may still be finishing its task just after the application has seen the command end. Waiting briefly for
  // it keeps the child usable.
  const auto letWorkersSettle = [] {
    constexpr int kMostNaps = 100;
    for (int naps = 0; naps < kMostNaps && isCounted() && tasks.count_ != 0; ++naps)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
  };
  pthread_atfork(letWorkersSettle, nullptr, [] {
    ++generation_;
    isUnusableAfterFork_ |= !isIdle();
  });
}

}  // namespace clarify
