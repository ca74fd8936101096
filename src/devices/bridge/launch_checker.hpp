#pragma once

#include "devices/bridge/bridged_launch.hpp"
#include "devices/bridge/driver_queue.hpp"

namespace clarify::bridge {

/// Decides how each launch on one device of another driver is checked: by also running it on the CPU, by guarded code
/// on the device itself, or not at all.
class LaunchChecker {
 public:
  /// The facts are the device's own, and must outlive this.
  LaunchChecker(const cpu::Options& options, const DeviceFacts& device) : options_(options), device_(device) {}

  std::unique_ptr<BridgedLaunch> prepare(const Launch& launch);
  /// Only a transfer that the host makes can be kept from crashing on a bad pointer.
  bool checksTransfers() const { return options_.checks.has(Check::Host); }
  void addQueue(const std::shared_ptr<DriverQueue>& queue);

 private:
  class CheckedLaunch;

  /// Whether the launch exceeds limits that the driver reports, but may not keep to.
  bool isDoubtful(const Launch& launch) const;
  GuardedKernel* guardsFor(const Launch& launch);
  /// Waits until the driver has run all that it was given for this device.
  void awaitQueues();

  cpu::Options options_;
  const DeviceFacts& device_;
  Lazy<uint32_t> computeCapability_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<DriverQueue>> queues_;
};

}  // namespace clarify::bridge
