#include "devices/cpu/cpu_device.hpp"

#include <unistd.h>

#include "devices/cpu/cached_compiler.hpp"
#include "devices/cpu/checked_run.hpp"
#include "devices/cpu/kernel_run.hpp"
#include "devices/cpu/program_binary.hpp"
#include "devices/cpu/topology.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"

namespace clarify::cpu {
namespace {

/// From the widest to the narrowest.
constexpr std::array<cl_device_affinity_domain, 5> kDomains = {
    CL_DEVICE_AFFINITY_DOMAIN_NUMA, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
    CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE};

Dialect dialectOf(const DeviceFacts& device) {
  return {device.extensions, device.features, device.version, settings().checks};
}

}  // namespace

CpuDevice::CpuDevice(DeviceFacts facts, const Cores& cores, unsigned threads, std::shared_ptr<Device> parent,
                     Partition partition)
    : Device(std::move(facts), std::move(parent), std::move(partition)), cores_(cores), pool_(cores, threads) {}

BuildReply CpuDevice::build(BuildRequest request) {
  request.dialect = dialectOf(facts());
  BuildReply reply = buildProgram(std::move(request));
  if (!reply.module || !(settings().printsRemarks || reply.module->isCompiledWith(kRemarksOption))) return reply;
  const std::string remarks = remarksOn(*reply.module);
  reply.log += remarks;
  if (settings().printsRemarks) writeAll(STDERR_FILENO, remarks);
  return reply;
}

std::string CpuDevice::toBinary(const Module& module) const { return writeProgramBinary(module); }
Module CpuDevice::fromBinary(std::string_view binary) { return readProgramBinary(binary, dialectOf(facts())); }

std::shared_ptr<Executable> CpuDevice::load(std::shared_ptr<const Module> module) {
  return std::make_shared<CpuExecutable>(std::move(module));
}

Work CpuDevice::prepareLaunch(const std::shared_ptr<Executable>& executable, Launch launch) {
  auto own = std::static_pointer_cast<CpuExecutable>(executable);
  if (settings().checks) return prepareCheckedRun(std::move(own), std::move(launch), facts(), pool_.size());
  return prepareKernelRun(std::move(own), std::move(launch), facts(), pool_);
}

cl_device_affinity_domain CpuDevice::affinityDomains() const {
  if (facts().type != CL_DEVICE_TYPE_CPU) return 0;
  cl_device_affinity_domain domains = 0;
  for (const cl_device_affinity_domain domain : kDomains) {
    if (groupsOf(domain).size() > 1) domains |= domain | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
  }
  return domains;
}

Device::SubDevices CpuDevice::split(std::span<const cl_uint> sizes, Partition partition) {
  SubDevices parts;
  size_t next = 0;
  for (const cl_uint size : sizes) {
    // A profile may have more compute units than the host has cores.
    Cores cores(size);
    for (unsigned& core : cores) core = cores_[next++ % cores_.size()];
    std::ranges::sort(cores);
    parts.push_back(createPart(cores, partition));
  }
  return parts;
}

Device::SubDevices CpuDevice::split(cl_device_affinity_domain domain) {
  if (domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) {
    domain = *std::ranges::find_if(kDomains, [&](cl_device_affinity_domain wide) { return groupsOf(wide).size() > 1; });
  }
  SubDevices parts;
  for (const Cores& cores : groupsOf(domain)) {
    parts.push_back(createPart(
        cores, {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, static_cast<cl_device_partition_property>(domain), 0}));
  }
  return parts;
}

/// Under a quota there are more cores than threads, and sub-devices get the first ones.
std::vector<Cores> CpuDevice::groupsOf(cl_device_affinity_domain domain) const {
  return groupByDomain({cores_.begin(), cores_.begin() + pool_.size()}, domain);
}

std::shared_ptr<Device> CpuDevice::createPart(const Cores& cores, Partition partition) {
  DeviceFacts partFacts = facts();
  partFacts.computeUnits = cores.size();
  return std::make_shared<CpuDevice>(std::move(partFacts), cores, std::min<unsigned>(cores.size(), pool_.size()),
                                     shared_from_this(), std::move(partition));
}

unsigned workerCount() {
  const unsigned cores = ownCoreCount();
  return std::min(cores, settings().threads != 0 ? settings().threads : cpuQuota().value_or(cores));
}

std::shared_ptr<Device> createDevice() {
  const unsigned workers = workerCount();
  return std::make_shared<CpuDevice>(describeHost(workers), allowedCores(), workers);
}

}  // namespace clarify::cpu
