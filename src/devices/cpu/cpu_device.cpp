#include "devices/cpu/cpu_device.hpp"

#include "devices/cpu/cached_compiler.hpp"
#include "devices/cpu/kernel_run.hpp"
#include "devices/cpu/program_binary.hpp"
#include "devices/cpu/topology.hpp"
#include "support/settings.hpp"

namespace clarify::cpu {
namespace {

using Partition = std::vector<cl_device_partition_property>;

/// From the widest to the narrowest.
constexpr std::array<cl_device_affinity_domain, 5> kDomains = {
    CL_DEVICE_AFFINITY_DOMAIN_NUMA, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
    CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE};

class CpuDevice final : public Device {
 public:
  CpuDevice(DeviceFacts facts, const Cores& cores, std::shared_ptr<Device> parent, Partition partition)
      : Device(std::move(facts), std::move(parent), std::move(partition)),
        cores_(cores),
        pool_(cores, this->facts().computeUnits) {}

  BuildReply build(BuildRequest request) override {
    request.dialect = dialect();
    return buildProgram(std::move(request));
  }

  std::string toBinary(const Module& module) const override { return writeProgramBinary(module); }
  Module fromBinary(std::string_view binary) override { return readProgramBinary(binary, dialect()); }

  std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) override {
    return std::make_shared<CpuExecutable>(std::move(module));
  }

  Work prepareLaunch(const std::shared_ptr<Executable>& executable, Launch launch) override {
    return prepareKernelRun(std::static_pointer_cast<CpuExecutable>(executable), std::move(launch), facts(), pool_);
  }

  void post(std::function<void()> task) override { pool_.post(std::move(task)); }

  cl_device_affinity_domain affinityDomains() const override {
    cl_device_affinity_domain domains = 0;
    for (const cl_device_affinity_domain domain : kDomains) {
      if (groupsOf(domain).size() > 1) domains |= domain | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
    }
    return domains;
  }

  SubDevices split(std::span<const cl_uint> sizes, Partition partition) override {
    SubDevices parts;
    auto first = cores_.begin();
    for (const cl_uint size : sizes) {
      parts.push_back(createPart({first, first + size}, partition));
      first += size;
    }
    return parts;
  }

  SubDevices split(cl_device_affinity_domain domain) override {
    if (domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) {
      domain =
          *std::ranges::find_if(kDomains, [&](cl_device_affinity_domain wide) { return groupsOf(wide).size() > 1; });
    }
    SubDevices parts;
    for (const Cores& cores : groupsOf(domain)) {
      parts.push_back(createPart(
          cores, {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, static_cast<cl_device_partition_property>(domain), 0}));
    }
    return parts;
  }

 private:
  Dialect dialect() const { return {.extensions = facts().extensions, .features = facts().features}; }

  /// Under a quota there are more cores than compute units, and sub-devices get the first ones.
  std::vector<Cores> groupsOf(cl_device_affinity_domain domain) const {
    return groupByDomain({cores_.begin(), cores_.begin() + facts().computeUnits}, domain);
  }

  std::shared_ptr<Device> createPart(const Cores& cores, Partition partition) {
    DeviceFacts partFacts = facts();
    partFacts.computeUnits = cores.size();
    return std::make_shared<CpuDevice>(std::move(partFacts), cores, shared_from_this(), std::move(partition));
  }

  Cores cores_;
  WorkerPool pool_;
};

}  // namespace

std::shared_ptr<Device> createDevice() {
  const Cores cores = allowedCores();
  const unsigned limit = settings().threads != 0 ? settings().threads : cpuQuota().value_or(cores.size());
  return std::make_shared<CpuDevice>(describeHost(std::min<size_t>(cores.size(), limit)), cores, nullptr, Partition());
}

}  // namespace clarify::cpu
