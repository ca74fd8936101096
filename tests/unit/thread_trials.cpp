#include "devices/cpu/thread_trials.hpp"

#include <gtest/gtest.h>

#include <map>

// All times here are made up, so nothing depends on the machine's speed.

namespace clarify::cpu {
namespace {

using Microseconds = std::chrono::duration<float, std::micro>;

constexpr unsigned kCores = 12;
constexpr int kLaunches = 20000;

/// How often each number of threads is used, on a machine where each further thread adds `sharing` to a launch.
std::map<unsigned, int> threadsUsed(ThreadTrials& trials, uint64_t items, unsigned estimate, float work,
                                    float sharing) {
  std::map<unsigned, int> used;
  for (int launch = 0; launch < kLaunches; ++launch) {
    const unsigned threads = trials.threadsFor(items, estimate);
    const float interruption = launch % 7 == 0 ? 40 : 0;
    trials.record(items, threads, kCores, Microseconds(work / threads + sharing * (threads - 1) + interruption));
    ++used[threads];
  }
  return used;
}

TEST(ThreadTrials, SettleOnTheFastestNumberAndFollowAChange) {
  ThreadTrials trials;
  constexpr int kMost = kLaunches * 9 / 10;
  EXPECT_GT(threadsUsed(trials, 100, kCores, 4, 5)[1], kMost);
  EXPECT_GT(threadsUsed(trials, 100, 2, 100, 0.1F)[kCores], kMost);
  EXPECT_GT(threadsUsed(trials, 200, 1, 16, 1)[4], kMost);
  EXPECT_EQ(trials.threadsFor(300, 7), 7);
}

TEST(ThreadTrials, LeaveLongLaunchesAlone) {
  ThreadTrials trials;
  EXPECT_EQ(threadsUsed(trials, 100, kCores, 5000, 1)[kCores], kLaunches);
}

}  // namespace
}  // namespace clarify::cpu
