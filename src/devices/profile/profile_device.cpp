#include "devices/profile/profile_device.hpp"

#include <CL/cl_ext.h>

#include "devices/cpu/backend.hpp"
#include "devices/cpu/cpu_executable.hpp"
#include "devices/cpu/facts.hpp"
#include "rules/versions.hpp"

namespace clarify::profile {
namespace {

DeviceFacts factsOf(Profile& profile, const DeviceFacts& host) {
  if (profile.kernels.groupRegisters != 0) profile.device.groupRegisters = profile.kernels.groupRegisters;
  DeviceFacts facts = cpu::limitedToHost(std::move(profile.device), profile.hasImages, host);
  if (!profile.intelAttributes.empty()) facts.extensions.emplace_back(kIntelAttributesExtension);
  return facts;
}

class ProfileDevice final : public Device {
 public:
  ProfileDevice(Profile profile, const cpu::Options& options)
      : Device(factsOf(profile, options.hostFacts), options.device),
        backend_(facts(), options),
        model_(std::move(profile.kernels)),
        intelAttributes_(std::move(profile.intelAttributes)) {}

  std::optional<std::string> ownAnswer(cl_device_info query) const override {
    const size_t index = query - CL_DEVICE_IP_VERSION_INTEL;
    if (intelAttributes_.empty() || index > kIntelAttributes) return std::nullopt;
    // The last query is for special instructions, which the CPU does not imitate.
    if (query == CL_DEVICE_FEATURE_CAPABILITIES_INTEL) return std::string(sizeof(cl_bitfield), '\0');
    const auto value = static_cast<cl_uint>(intelAttributes_[index]);
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  }

  const DeviceFacts& repairLimits() const override { return backend_.repairLimits(); }

  BuildReply build(BuildRequest request) override {
    const std::vector<unsigned> versions = rules::languageVersions(facts());
    for (SourceUnit& unit : request.units) {
      for (const std::string& option : unit.options) {
        const Language* language = languageNamedBy(option);
        if (!language || rules::compiles(facts(), *language)) continue;
        return {.log = format("error: {} asks for a version of OpenCL C that {} lacks; it has {}\n", option,
                              facts().name, join(versions, ", ", rules::versionName))};
      }
      if (facts().languageVersion < 120) unit.options.insert(unit.options.begin(), "-cl-std=CL1.1");
    }
    return backend_.device().build(std::move(request));
  }

  std::string toBinary(const Module& module) const override { return backend_.device().toBinary(module); }
  Module fromBinary(std::string_view binary) override { return cpu::rebuildBinary(binary, *this); }
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) override {
    return backend_.device().load(std::move(module));
  }

  std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& launch) override {
    if (const auto& refusal = launch.refusal)
      backend_.noteRepair(rules::repairsFor(*refusal, launch.kernel, facts(), launch.range).front(), *refusal, launch);
    return backend_.device().prepareLaunch(launch);
  }

  Size3 suggestGroupSize(const Launch& launch) override { return backend_.device().suggestGroupSize(launch); }
  Executor& executor() override { return backend_.device().executor(); }
  cl_device_affinity_domain affinityDomains() const override { return backend_.device().affinityDomains(); }
  DeviceList split(const Partition& partition) override {
    return backend_.device().splitFor(shared_from_this(), partition);
  }

  KernelLimit limitOf(Executable& executable, const KernelInfo& kernel) override {
    KernelLimit limit{.items = facts().maxGroupSize, .code = model_.code};
    // Told the size of the group, a GPU's compiler spills registers until it fits.
    const bool isSized = kernel.requiredGroupSize[0] != 0;
    if (const auto measured = model_.measured.find(kernel.name); measured != model_.measured.end()) {
      limit.items = std::min(limit.items, measured->second);
    } else if (model_.groupRegisters != 0 && !isSized) {
      estimate(limit, static_cast<cpu::CpuExecutable&>(executable).gpuRegisters(kernel));
    }
    limit.reported = model_.mostReported == 0 || isSized ? limit.items : std::min(limit.items, model_.mostReported);
    return limit;
  }

 private:
  void estimate(KernelLimit& limit, size_t liveRegisters) const {
    limit.groupRegisters = model_.groupRegisters;
    limit.estimatedRegisters = std::max<size_t>(liveRegisters + model_.reservedRegisters, 1);
    if (model_.itemRegisters != 0) limit.estimatedRegisters = std::min(limit.estimatedRegisters, model_.itemRegisters);
    const size_t step = facts().preferredMultiple;
    limit.items = std::min(limit.items, std::max(model_.groupRegisters / limit.estimatedRegisters / step * step, step));
  }

  cpu::Backend backend_;
  KernelModel model_;
  std::vector<size_t> intelAttributes_;
};

}  // namespace

std::shared_ptr<Device> createDevice(Profile profile, const cpu::Options& options) {
  return std::make_shared<ProfileDevice>(std::move(profile), options);
}

}  // namespace clarify::profile
