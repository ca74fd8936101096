#pragma once

#include <deque>
#include <map>

#include "observers/timeline/launch_sampler.hpp"
#include "observers/timeline/log_layout.hpp"
#include "observers/timeline/ration.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::timeline {

/// Puts one device's times on the host's clock. The two drift apart, so the offset is moved, as little as it must be,
/// whenever it contradicts what is known of a moment.
class DeviceClock {
 public:
  /// That time of the device was between these two of the host.
  void noteMoment(cl_ulong deviceTime, cl_ulong earliest, cl_ulong latest);
  cl_ulong toHost(cl_ulong deviceTime) const { return deviceTime + offset_.value_or(0); }

 private:
  std::optional<cl_ulong> offset_;
};

/// Asks other drivers for the times of their commands. Each query costs about as much as a launch may, so a thread of
/// its own makes them in batches.
class DriverTimes {
 public:
  LaunchSampler& sampler() { return sampler_; }
  void add(std::shared_ptr<Entry> entry, SentToDriver sent);
  /// Completes the entries of the commands that have finished, and releases their events.
  void collect();
  /// The same if that is cheap. It keeps a crash just after a wait from losing the times of what was waited for.
  void collectAfterWait();
  /// Whether a reference to the event is still held.
  bool holds(cl_event event);
  /// Collects for the last time. Call it before the drivers' own exit handlers run.
  void stop();

 private:
  struct Pending {
    std::shared_ptr<Entry> entry;
    SentToDriver sent;
    cl_ulong takenAt;  ///< Just after the driver's call.
  };
  using Pendings = std::deque<std::unique_ptr<Pending>>;

  void watch();
  void takeFinished(Pendings& queue, Pendings& finished);
  /// False if the command has not finished after all.
  bool complete(const Pending& pending, bool setsClock, cl_ulong seenAt);

  LaunchSampler sampler_;
  std::atomic<size_t> count_ = 0;
  Ration afterWaits_{std::chrono::milliseconds(20), 100};

  /// It is taken before `mutex_`, and guards the members up to there.
  std::mutex collecting_;
  std::map<uint32_t, Pendings> queues_;
  std::map<uint16_t, DeviceClock> clocks_;

  std::mutex mutex_;
  Pendings arrived_;
  bool isWatched_ = false;

  std::mutex watching_;  ///< Held while the thread is inside a driver. It guards the flag, and is taken first.
  bool hasStopped_ = false;
};

}  // namespace clarify::timeline
