#pragma once

#include <mutex>
#include <set>

#include "devices/cpu/cpu_device.hpp"
#include "rules/repairs.hpp"

namespace clarify::cpu {

/// The CPU as it works for another device that has limits and features of its own. An imitated device runs everything
/// on it. Another driver's device has it compile programs, and run what the driver cannot.
class Backend {
 public:
  /// The facts are those of the other device, as `limitedToHost` gives them.
  Backend(const DeviceFacts& facts, const Options& options);

  CpuDevice& device() { return device_; }
  const CpuDevice& device() const { return device_; }
  /// The other device's limits, but with the CPU's sizes of groups and of local memory.
  const DeviceFacts& repairLimits() const { return repairLimits_; }
  /// Reports a repair, once for each kernel and kind of repair.
  void noteRepair(rules::Repair repair, const Report& refusal, const Launch& launch);

 private:
  CpuDevice device_;
  DeviceFacts repairLimits_;
  std::mutex mutex_;
  std::set<std::pair<std::string, rules::Repair>> noted_;
};

/// Builds the source in a program binary again, since the binary may be from a device with other features. Throws a
/// Refusal.
Module rebuildBinary(std::string_view binary, Device& device);

}  // namespace clarify::cpu
