#pragma once

#include "devices/cpu/checked_run.hpp"

namespace clarify::cpu {

/// Runs kernels on some of the host's cores. Creating it starts no thread and no process.
class CpuDevice final : public Device {
 public:
  explicit CpuDevice(const Options& options) : CpuDevice(options.hostFacts, options) {}
  CpuDevice(DeviceFacts facts, Options options, std::shared_ptr<Device> parent = nullptr,
            std::vector<cl_device_partition_property> partition = {});

  BuildReply build(BuildRequest request) override;
  std::string toBinary(const Module& module) const override;
  Module fromBinary(std::string_view binary) override;
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) override;

  std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& launch) override;
  /// Checks it whether or not it is a chosen one. The options must have a checker.
  std::unique_ptr<PreparedCheck> prepareCheckedLaunch(const Launch& launch);
  Size3 suggestGroupSize(const Launch& launch) override;
  Executor& executor() override { return pool_; }

  cl_device_affinity_domain affinityDomains() const override;
  DeviceList split(const Partition& partition) override { return splitFor(shared_from_this(), partition); }
  /// Divides the cores among sub-devices of `parent`, which is this device or one that it works for.
  DeviceList splitFor(const std::shared_ptr<Device>& parent, Partition partition) const;

 private:
  Dialect dialect() const;
  std::vector<host::Cores> groupsOf(cl_device_affinity_domain domain) const;
  std::vector<host::Cores> groupsOf(std::span<const cl_uint> sizes) const;

  Options options_;
  host::WorkerPool pool_;
};

}  // namespace clarify::cpu
