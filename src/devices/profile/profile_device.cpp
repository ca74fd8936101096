#include "devices/profile/profile_device.hpp"

#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/cpu_executable.hpp"
#include "rules/programs.hpp"
#include "rules/versions.hpp"

namespace clarify::profile {
namespace {

DeviceFacts factsOf(Profile& profile) {
  const DeviceFacts host = cpu::describeHost(1);
  DeviceFacts device = std::move(profile.device);
  // Clang goes by these, also for a language version that has no feature macros.
  device.extensions.emplace_back("cl_khr_icd");
  device.features.emplace_back("__opencl_c_int64");
  if (profile.hasImages) device.features.emplace_back("__opencl_c_images");
  if (device.has("cl_khr_fp64")) device.features.emplace_back("__opencl_c_fp64");
  if (device.has("cl_khr_3d_image_writes") && profile.hasImages)
    device.features.emplace_back("__opencl_c_3d_image_writes");
  const auto offered = [&](std::vector<std::string> names) {
    std::erase_if(names, [&](const std::string& name) { return !device.has(name); });
    return names;
  };
  device.extensions = offered(host.extensions);
  device.features = offered(host.features);

  device.clockMegahertz = host.clockMegahertz;
  device.cacheSize = host.cacheSize;
  if (!profile.hasImages) device.images = {};
  for (const cl_image_format& format : host.images.formats) {
    if (profile.hasImages && (format.image_channel_order != CL_DEPTH || device.has("cl_khr_depth_images"))) {
      device.images.formats.push_back(format);
    }
  }
  return device;
}

class ProfileDevice final : public cpu::CpuDevice {
 public:
  explicit ProfileDevice(Profile profile)
      : CpuDevice(factsOf(profile), cpu::allowedCores(), cpu::workerCount()), model_(std::move(profile.kernels)) {}

  BuildReply build(BuildRequest request) override {
    const std::vector<unsigned> versions = rules::languageVersions(facts());
    for (SourceUnit& unit : request.units) {
      for (const std::string& option : unit.options) {
        if (!option.starts_with("-cl-std=") || std::ranges::count(versions, rules::parseVersion(option))) continue;
        return {.log = format("error: {} asks for a version of OpenCL C that {} lacks; it has {}\n", option,
                              facts().name, join(versions, ", ", rules::versionName))};
      }
      if (facts().languageVersion < 120) unit.options.insert(unit.options.begin(), "-cl-std=CL1.1");
    }
    return CpuDevice::build(std::move(request));
  }

  /// The binary may be from a device with other features, so its source is built again.
  Module fromBinary(std::string_view binary) override {
    Module stored = CpuDevice::fromBinary(binary);
    BuildReply reply = build({.output = stored.kind, .units = std::move(stored.units)});
    if (!reply.module)
      rules::invalidBinary(format("its source does not build for {}", facts().name)).excerpt(reply.log).raise();
    return std::move(*reply.module);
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

  KernelModel model_;
};

}  // namespace

std::shared_ptr<Device> createDevice(Profile profile) { return std::make_shared<ProfileDevice>(std::move(profile)); }

}  // namespace clarify::profile
