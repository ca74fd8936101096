#pragma once

#include <map>

#include "explain/repairs.hpp"
#include "explain/stand_ins.hpp"
#include "support/settings.hpp"

namespace clarify::explain {

class ProgramRepairs;

struct WatchedExecutable final : Executable {
  std::map<std::string, size_t> groupLimits;  ///< Each kernel's CL_KERNEL_WORK_GROUP_SIZE, or 0 if it is not known.
  std::shared_ptr<ProgramRepairs> repairs;    ///< Null without --repair.
};

/// The stand-in for another driver's device. It has that device's facts, and builds and runs nothing.
class WatchedDevice final : public Device {
 public:
  WatchedDevice(cl_device_id device, std::shared_ptr<Device> parent)
      : Device(vendor::describeDevice(real(), device), {.repairs = settings().explainRepairs}, std::move(parent)),
        repairLimits_(limitsOfRepairs(facts())),
        domains_(vendor::ask<cl_device_affinity_domain>(real().clGetDeviceInfo, device,
                                                        CL_DEVICE_PARTITION_AFFINITY_DOMAIN)) {}

  const DeviceFacts& repairLimits() const override { return repairLimits_; }
  Module fromBinary(std::string_view /*binary*/) override { return {.kind = ModuleKind::Executable}; }
  std::string toBinary(const Module& /*module*/) const override { return {}; }
  cl_device_affinity_domain affinityDomains() const override { return domains_; }

  BuildReply build(BuildRequest /*request*/) override { cannotJudge(); }
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> /*module*/) override { cannotJudge(); }
  std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& /*launch*/) override { cannotJudge(); }
  Executor& executor() override { cannotJudge(); }

 private:
  DeviceFacts repairLimits_;
  cl_device_affinity_domain domains_;
};

}  // namespace clarify::explain
