#include "observers/timeline/launch_sampler.hpp"

#include <cmath>

#include "support/hash.hpp"

namespace clarify::timeline {
namespace {

// docs/timing.md states these.
constexpr unsigned kSampleIsOneIn = 24;
constexpr double kLeastTimed = 32;
constexpr double kLongestMean = 1'000'000;
constexpr double kLargestError = 0.025;

/// What NVIDIA's driver and the timeline together take for a launch's times.
constexpr cl_ulong kCostOfEvent = 10'000;
/// A kernel's first launch is slow.
constexpr uint64_t kWarmUps = 1;
/// Few, so that the estimates follow a kernel whose time changes. Their noise cancels out in the total.
constexpr double kRecentTimes = 16;

}  // namespace

bool LaunchSampler::Series::isShortAndSteady() const {
  return count >= kLeastTimed && recentMean < kLongestMean && std::sqrt(squares) / count <= kLargestError * mean;
}

LaunchSampler::Series& LaunchSampler::seriesOf(const Entry& launch) {
  constexpr size_t kMostKept = 16384;
  uint64_t key = mixIntoHash(launch.label, launch.device);
  for (size_t i = 0; i < launch.sizes.size(); ++i)
    key = mixIntoHash(mixIntoHash(key, launch.sizes[i]), launch.local[i]);
  if (series_.size() == kMostKept) series_.clear();
  return series_[key];
}

std::optional<uint64_t> LaunchSampler::estimate(Entry& launch) {
  const std::lock_guard lock(mutex_);
  const Series& series = seriesOf(launch);
  launch.isSample = !series.isShortAndSteady() || lottery_() % kSampleIsOneIn == 0;
  if (launch.isSample) return std::nullopt;
  if (!extraEvents_.allows(launch.called)) return std::llround(series.recentMean);
  // These tend to follow a pause, after which a device is slow, so they are no sample.
  extraEvents_.pay(launch.called, kCostOfEvent);
  return std::nullopt;
}

void LaunchSampler::noteTimed(const Entry& launch) {
  const auto time = static_cast<double>(launch.ended - launch.started);
  const std::lock_guard lock(mutex_);
  Series& series = seriesOf(launch);
  if (++series.seen <= kWarmUps) return;
  const double distance = time - series.mean;
  series.mean += distance / ++series.count;
  series.squares += distance * (time - series.mean);
  series.recentMean += (time - series.recentMean) / std::min(series.count, kRecentTimes);
}

}  // namespace clarify::timeline
