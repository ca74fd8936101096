#pragma once

#include <mutex>
#include <random>
#include <unordered_map>

#include "observers/timeline/log_layout.hpp"
#include "observers/timeline/ration.hpp"

namespace clarify::timeline {

/// Chooses the launches that go without an event, on a driver whose events cost several times what a launch does. A
/// series is the launches of one kernel from one place with the same sizes. Once it has proved short and steady, only a
/// random sample of it is timed, and the others get the recent mean.
class LaunchSampler {
 public:
  /// The nanoseconds that the launch probably takes, or nothing if it is to be timed.
  std::optional<uint64_t> estimate(Entry& launch);
  void noteTimed(const Entry& launch);

 private:
  struct Series {
    bool isShortAndSteady() const;

    uint64_t seen = 0;
    double count = 0;  ///< Of the times in the rest.
    double mean = 0;
    double squares = 0;  ///< The sum of the squared distances from the mean.
    double recentMean = 0;
  };

  Series& seriesOf(const Entry& launch);

  std::mutex mutex_;
  std::unordered_map<uint64_t, Series> series_;
  std::minstd_rand lottery_;
  /// A program with few launches has them all timed.
  Ration extraEvents_{std::chrono::microseconds(640), 400};
};

}  // namespace clarify::timeline
