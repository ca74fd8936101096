#include "devices/cpu/cpu_device.hpp"

#include "devices/cpu/group_shape.hpp"
#include "devices/cpu/kernel_run.hpp"
#include "host/topology.hpp"
#include "protocol/sub_groups.hpp"
#include "rules/spirv.hpp"
#include "runtime/launch_choice.hpp"
#include "toolchain/program_binary.hpp"

namespace clarify::cpu {
namespace {

/// From the widest to the narrowest.
constexpr std::array<cl_device_affinity_domain, 5> kDomains = {
    CL_DEVICE_AFFINITY_DOMAIN_NUMA, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
    CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE};

/// A GPU's sub-groups have one size whatever the group. Where its compiler chooses among several, this takes the
/// nearest to the CPU's.
uint32_t fixedSubGroupSize(const DeviceFacts& device) {
  const std::vector<size_t>& sizes = device.subGroupSizes;
  if (device.lockstepWidth != 0 || device.type == CL_DEVICE_TYPE_CPU || sizes.empty()) return device.lockstepWidth;
  return *std::min(std::ranges::lower_bound(sizes, kUsualSubGroupSize), sizes.end() - 1);
}

}  // namespace

CpuDevice::CpuDevice(DeviceFacts facts, Options options, std::shared_ptr<Device> parent,
                     std::vector<cl_device_partition_property> partition)
    : Device(std::move(facts), options.device, std::move(parent), std::move(partition)),
      options_(std::move(options)),
      pool_(options_.cores, options_.threads) {}

Dialect CpuDevice::dialect() const {
  const DeviceFacts& device = facts();
  Dialect dialect{device.extensions, device.features, device.version,
                  /*describesVariables=*/options_.checker != nullptr};
  if (device.has("cl_intel_required_subgroup_size"))
    dialect.subGroupSizes.assign(device.subGroupSizes.begin(), device.subGroupSizes.end());
  dialect.fixedSubGroupSize = fixedSubGroupSize(device);
  dialect.isInLockstep = device.lockstepWidth != 0;
  return dialect;
}

BuildReply CpuDevice::build(BuildRequest request) {
  for (const SourceUnit& unit : request.units) {
    // Another driver takes more than it lists, and has decided already.
    if (unit.spirv.empty() || facts().isBridged) continue;
    if (const auto lack = rules::findLackingCapability(unit.spirv, facts()))
      return {.log = format("error: {}\n", *lack)};
  }
  request.dialect = dialect();
  BuildReply reply = options_.toolchain->build(std::move(request));
  if (!reply.module || !(options_.printsRemarks || reply.module->isCompiledWith(kRemarksOption))) return reply;
  reply.log += remarksOn(*reply.module, *options_.toolchain);
  return reply;
}

std::string CpuDevice::toBinary(const Module& module) const { return toolchain::writeProgramBinary(module); }

Module CpuDevice::fromBinary(std::string_view binary) {
  return toolchain::readProgramBinary(binary, dialect(), *options_.toolchain);
}

std::shared_ptr<Executable> CpuDevice::load(std::shared_ptr<const Module> module) {
  return std::make_shared<CpuExecutable>(
      std::move(module), options_.toolchain,
      CpuExecutable::Extras{options_.printsRemarks, options_.keepsSourceLines, options_.triesRivals,
                            options_.compilesAhead, options_.device.timekeeper});
}

std::unique_ptr<PreparedLaunch> CpuDevice::prepareLaunch(const Launch& launch) {
  const bool isChecked = options_.checker && (!options_.choice || options_.choice->takes(launch.kernel.name));
  return isChecked ? prepareCheckedLaunch(launch) : prepareKernelRun(launch, facts(), pool_);
}

std::unique_ptr<PreparedCheck> CpuDevice::prepareCheckedLaunch(const Launch& launch) {
  return prepareCheckedRun(launch, facts(), options_, pool_);
}

/// A kernel that cannot tell may run in groups that do not divide its range, which the application could not ask for.
Size3 CpuDevice::suggestGroupSize(const Launch& launch) {
  KernelInfo observant = launch.kernel;
  observant.observesGroups = true;
  return chooseGroupSize({observant, nullptr, launch.range, launch.largestGroup, launch.arguments}, facts(),
                         pool_.size());
}

cl_device_affinity_domain CpuDevice::affinityDomains() const {
  if (facts().type != CL_DEVICE_TYPE_CPU) return 0;
  cl_device_affinity_domain domains = 0;
  for (const cl_device_affinity_domain domain : kDomains) {
    if (groupsOf(domain).size() > 1) domains |= domain | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
  }
  return domains;
}

DeviceList CpuDevice::splitFor(const std::shared_ptr<Device>& parent, Partition partition) const {
  if (partition.domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) {
    const auto divides = [&](cl_device_affinity_domain domain) { return groupsOf(domain).size() > 1; };
    partition.domain = *std::ranges::find_if(kDomains, divides);
    partition.properties.at(1) = static_cast<cl_device_partition_property>(partition.domain);
  }
  DeviceList parts;
  for (const host::Cores& cores : partition.domain != 0 ? groupsOf(partition.domain) : groupsOf(partition.sizes)) {
    DeviceFacts partFacts = facts();
    partFacts.computeUnits = cores.size();
    Options partOptions = options_;
    partOptions.cores = cores;
    partOptions.threads = std::min<unsigned>(cores.size(), options_.threads);
    parts.push_back(
        std::make_shared<CpuDevice>(std::move(partFacts), std::move(partOptions), parent, partition.properties));
  }
  return parts;
}

/// Under a quota there are more cores than threads, and sub-devices get the first ones.
std::vector<host::Cores> CpuDevice::groupsOf(cl_device_affinity_domain domain) const {
  return host::groupByDomain({options_.cores.begin(), options_.cores.begin() + options_.threads}, domain);
}

std::vector<host::Cores> CpuDevice::groupsOf(std::span<const cl_uint> sizes) const {
  std::vector<host::Cores> groups;
  size_t next = 0;
  for (const cl_uint size : sizes) {
    // A profile may have more compute units than the host has cores.
    host::Cores& cores = groups.emplace_back(size);
    for (unsigned& core : cores) core = options_.cores[next++ % options_.cores.size()];
    std::ranges::sort(cores);
  }
  return groups;
}

}  // namespace clarify::cpu
