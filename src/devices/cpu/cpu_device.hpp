#pragma once

#include "devices/cpu/worker_pool.hpp"
#include "runtime/device.hpp"

namespace clarify::cpu {

/// Runs kernels on some of the host's cores. Creating it starts no thread and no process.
class CpuDevice : public Device {
 public:
  using Partition = std::vector<cl_device_partition_property>;

  CpuDevice(DeviceFacts facts, const Cores& cores, unsigned threads, std::shared_ptr<Device> parent = nullptr,
            Partition partition = {});

  BuildReply build(BuildRequest request) override;
  std::string toBinary(const Module& module) const override;
  Module fromBinary(std::string_view binary) override;
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) override;

  Work prepareLaunch(const std::shared_ptr<Executable>& executable, Launch launch) override;
  void post(std::function<void()> task) override { pool_.post(std::move(task)); }
  void runShared(unsigned helpers, const std::function<void()>& share) override {
    pool_.runShared(std::min(helpers, pool_.size() - 1), share);
  }

  cl_device_affinity_domain affinityDomains() const override;
  SubDevices split(std::span<const cl_uint> sizes, Partition partition) override;
  SubDevices split(cl_device_affinity_domain domain) override;

 private:
  std::vector<Cores> groupsOf(cl_device_affinity_domain domain) const;
  std::shared_ptr<Device> createPart(const Cores& cores, Partition partition);

  Cores cores_;
  WorkerPool pool_;
};

/// As many as the affinity mask, the quota and the settings allow.
unsigned workerCount();

/// The host's processors, as far as the process may use them.
std::shared_ptr<Device> createDevice();

}  // namespace clarify::cpu
