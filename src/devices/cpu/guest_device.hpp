#pragma once

#include <mutex>
#include <set>

#include "devices/cpu/cpu_device.hpp"
#include "rules/repairs.hpp"

namespace clarify::cpu {

/// A device with limits and features of its own, which has Clarify's compiler and the host's cores behind it.
class GuestDevice : public CpuDevice {
 public:
  const DeviceFacts& repairLimits() const override { return repairLimits_; }
  /// The binary may be from a device with other features, so its source is built again.
  Module fromBinary(std::string_view binary) override;

  /// Says so once for each kernel.
  void noteRepair(rules::Repair way, const Report& refusal, const Launch& launch);

 protected:
  explicit GuestDevice(DeviceFacts facts);

 private:
  DeviceFacts repairLimits_;
  std::mutex mutex_;
  std::set<std::pair<std::string, rules::Repair>> noted_;
};

/// Leaves the extensions, features and image formats that Clarify's compiler has too.
DeviceFacts limitedToHost(DeviceFacts device, bool hasImages);

}  // namespace clarify::cpu
