#include "observers/timeline/launch_sampler.hpp"

#include <gtest/gtest.h>

namespace clarify::timeline {
namespace {

struct Sampled {
  size_t timed = 0;
  double error = 0;  ///< Of the total, as a part of it.
};

Sampled sample(size_t launches, uint64_t interval, const std::function<uint64_t(size_t)>& lengthOf) {
  LaunchSampler sampler;
  Sampled result;
  double real = 0;
  double told = 0;
  for (size_t i = 0; i < launches; ++i) {
    Entry launch{.called = 1'000'000'000 + i * interval, .started = 1, .ended = 1 + lengthOf(i)};
    const std::optional<uint64_t> estimate = sampler.estimate(launch);
    if (launch.isSample) sampler.noteTimed(launch);
    result.timed += !estimate;
    real += static_cast<double>(lengthOf(i));
    told += static_cast<double>(estimate.value_or(lengthOf(i)));
  }
  result.error = std::abs(told / real - 1);
  return result;
}

TEST(LaunchSampler, TimesFewOfASteadySeries) {
  const Sampled steady = sample(10000, 6000, [](size_t i) { return i == 0 ? 90000 : 5000 + i * 7919 % 600; });
  EXPECT_LT(steady.timed, 650);
  EXPECT_LT(steady.error, 0.01);
}

TEST(LaunchSampler, KeepsTheTotalOfUnevenSeries) {
  const std::vector<std::function<uint64_t(size_t)>> series = {
      [](size_t i) { return i % 24 == 0 ? 100000 : 5000; }, [](size_t i) { return 5000 * (1 + i % 12); },
      [](size_t i) { return 5000 + i; }, [](size_t i) { return i < 20000 ? 5000 : 50000; }};
  for (const auto& lengthOf : series) EXPECT_LT(sample(50000, 6000, lengthOf).error, 0.05);
}

TEST(LaunchSampler, TimesAllOfAFewOrRareOrLongLaunches) {
  EXPECT_EQ(sample(90, 6000, [](size_t) { return 5000; }).timed, 90);
  EXPECT_EQ(sample(1000, 5'000'000, [](size_t) { return 5000; }).timed, 1000);
  EXPECT_EQ(sample(1000, 6000, [](size_t) { return 2'000'000; }).timed, 1000);
}

}  // namespace
}  // namespace clarify::timeline
