#pragma once

#include <map>

#include "explain/stand_ins.hpp"

namespace clarify::explain {

struct WatchedExecutable final : Executable {
  std::map<std::string, size_t> groupLimits;  ///< Each kernel's CL_KERNEL_WORK_GROUP_SIZE, or 0 if it is not known.
};

/// The stand-in for another driver's device. It has that device's facts, and builds and runs nothing.
class WatchedDevice final : public Device {
 public:
  WatchedDevice(cl_device_id device, std::shared_ptr<Device> parent)
      : Device(vendor::describeDevice(real(), device), {}, std::move(parent)),
        domains_(vendor::ask<cl_device_affinity_domain>(real().clGetDeviceInfo, device,
                                                        CL_DEVICE_PARTITION_AFFINITY_DOMAIN)) {}

  Module fromBinary(std::string_view /*binary*/) override { return {.kind = ModuleKind::Executable}; }
  std::string toBinary(const Module& /*module*/) const override { return {}; }
  cl_device_affinity_domain affinityDomains() const override { return domains_; }

  BuildReply build(BuildRequest /*request*/) override { cannotJudge(); }
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> /*module*/) override { cannotJudge(); }
  std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& /*launch*/) override { cannotJudge(); }
  Executor& executor() override { cannotJudge(); }

 private:
  cl_device_affinity_domain domains_;
};

}  // namespace clarify::explain
