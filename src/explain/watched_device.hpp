#pragma once

#include <map>

#include "api/boundary.hpp"
#include "explain/stand_ins.hpp"
#include "rules/other_drivers.hpp"

namespace clarify::explain {

struct WatchedExecutable final : Executable {
  std::map<std::string, size_t> groupLimits;  ///< By kernel.
};

/// Has the facts of another driver's device, and does nothing.
class WatchedDevice final : public Device {
 public:
  WatchedDevice(cl_device_id device, std::shared_ptr<Device> parent)
      : Device(vendor::describeDevice(real(), device), std::move(parent), {}),
        domains_(vendor::ask<cl_device_affinity_domain>(real().clGetDeviceInfo, device,
                                                        CL_DEVICE_PARTITION_AFFINITY_DOMAIN)) {}

  /// NVIDIA runs groups far beyond what it reports, so the limit only counts once the driver has blamed the group.
  KernelLimit limitOf(Executable& executable, const KernelInfo& kernel) override {
    const size_t limit =
        driverCode() == CL_INVALID_WORK_GROUP_SIZE ? reportedLimit(executable, kernel) : facts().maxGroupSize;
    return {limit, limit};
  }

  Work prepareLaunch(const std::shared_ptr<Executable>& executable, Launch launch) override {
    if (driverCode() == CL_SUCCESS) return {};
    rules::driverRefusedLaunch(driverCode(), launch.kernel, facts(), launch.range,
                               reportedLimit(*executable, launch.kernel))
        .raise();
  }

  Module fromBinary(std::string_view /*binary*/) override { return {.kind = ModuleKind::Executable}; }
  std::string toBinary(const Module& /*module*/) const override { return {}; }
  cl_device_affinity_domain affinityDomains() const override { return domains_; }

  BuildReply build(BuildRequest /*request*/) override { cannotJudge(); }
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> /*module*/) override { cannotJudge(); }
  void post(std::function<void()> /*task*/) override { cannotJudge(); }
  void runShared(unsigned /*helpers*/, const std::function<void()>& /*share*/) override { cannotJudge(); }
  SubDevices split(std::span<const cl_uint> /*sizes*/,
                   std::vector<cl_device_partition_property> /*partition*/) override {
    cannotJudge();
  }
  SubDevices split(cl_device_affinity_domain /*domain*/) override { cannotJudge(); }

 private:
  static cl_int driverCode() { return api::Rehearsal::current()->driverCode; }

  size_t reportedLimit(Executable& executable, const KernelInfo& kernel) const {
    const size_t limit = static_cast<WatchedExecutable&>(executable).groupLimits.at(kernel.name);
    return limit == 0 ? facts().maxGroupSize : limit;
  }

  cl_device_affinity_domain domains_;
};

}  // namespace clarify::explain
