#include "support/activity.hpp"

#include <pthread.h>

#include <thread>

namespace clarify {

constinit Activity Activity::calls;
constinit Activity Activity::tasks;

void Activity::watchForks() {
  // A worker is still tidying up just after the application has seen its command end.
  const auto letWorkersSettle = [] {
    constexpr int kMostNaps = 100;
    for (int naps = 0; naps < kMostNaps && tasks.count_ != 0 && tasks.count_ < kForGood; ++naps)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
  };
  pthread_atfork(letWorkersSettle, nullptr, [] {
    ++generation_;
    isCutOff_ |= !isIdle();
  });
}

}  // namespace clarify
