#include "devices/cpu/guest_device.hpp"

#include "devices/cpu/program_binary.hpp"
#include "report/publish.hpp"
#include "rules/programs.hpp"
#include "support/immortal.hpp"

namespace clarify::cpu {
namespace {

const DeviceFacts& hostFacts() {
  static const Immortal<DeviceFacts> facts(describeHost(1));
  return *facts;
}

}  // namespace

GuestDevice::GuestDevice(DeviceFacts facts)
    : CpuDevice(std::move(facts), allowedCores(), workerCount()), repairLimits_(this->facts()) {
  const DeviceFacts& host = hostFacts();
  repairLimits_.maxGroupSize = host.maxGroupSize;
  repairLimits_.maxItemSizes = host.maxItemSizes;
  repairLimits_.localMemory = host.localMemory;
}

Module GuestDevice::fromBinary(std::string_view binary) {
  Module stored = readStoredModule(binary);
  BuildReply reply = build({.output = stored.kind, .units = std::move(stored.units)});
  if (!reply.module)
    rules::invalidBinary(format("its source does not build for {}", facts().name)).excerpt(reply.log).raise();
  return std::move(*reply.module);
}

void GuestDevice::noteRepair(rules::Repair way, const Report& refusal, const Launch& launch) {
  if (const std::lock_guard lock(mutex_); !noted_.emplace(launch.kernel.name, way).second) return;
  publish(rules::launchRepaired(way, refusal, launch.kernel, facts(), launch.range));
}

DeviceFacts limitedToHost(DeviceFacts device, bool hasImages) {
  const DeviceFacts& host = hostFacts();
  // Clang goes by these, also for a language version that has no feature macros.
  device.extensions.emplace_back("cl_khr_icd");
  device.features.emplace_back("__opencl_c_int64");
  if (hasImages) device.features.emplace_back("__opencl_c_images");
  if (device.has("cl_khr_fp64")) device.features.emplace_back("__opencl_c_fp64");
  if (device.has("cl_khr_3d_image_writes") && hasImages) device.features.emplace_back("__opencl_c_3d_image_writes");
  const auto offered = [&](std::vector<std::string> names) {
    std::erase_if(names, [&](const std::string& name) { return !device.has(name); });
    return names;
  };
  device.extensions = offered(host.extensions);
  device.features = offered(host.features);

  device.clockMegahertz = host.clockMegahertz;
  device.cacheSize = host.cacheSize;
  if (!hasImages) device.images = {};
  device.images.formats.clear();
  for (const cl_image_format& format : host.images.formats) {
    if (hasImages && (format.image_channel_order != CL_DEPTH || device.has("cl_khr_depth_images")))
      device.images.formats.push_back(format);
  }
  return device;
}

}  // namespace clarify::cpu
