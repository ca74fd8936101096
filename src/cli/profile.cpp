#include "devices/profile/profile.hpp"

#include <CL/cl_ext.h>

#include <filesystem>
#include <iostream>

#include "cli/commands.hpp"
#include "devices/vendor/queries.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::cli {
namespace {

std::vector<profile::Profile> installedDevices() {
  const vendor::OpenCl cl = vendor::openLoader();
  std::vector<profile::Profile> profiles;
  for (cl_device_id device : vendor::allDevices(cl)) {
    profile::Profile& profile = profiles.emplace_back(profile::Profile{.device = vendor::describeDevice(cl, device)});
    profile.hasImages = !profile.device.images.formats.empty();
    for (cl_uint i = 0; profile.device.has(profile::kIntelAttributesExtension) && i < profile::kIntelAttributes; ++i)
      profile.intelAttributes.push_back(
          vendor::ask<cl_uint>(cl.clGetDeviceInfo, device, CL_DEVICE_IP_VERSION_INTEL + i));
    if (!profile.device.has("cl_nv_device_attribute_query")) continue;
    // Only NVIDIA's driver reports its number of registers. The other figures for estimating a kernel's limit are the
    // same for all its recent devices.
    profile.kernels = profile::load("nvidia-h100").kernels;
    profile.kernels.groupRegisters = profile.device.groupRegisters;
  }
  return profiles;
}

const profile::Profile& choose(const std::vector<profile::Profile>& devices, const std::string& wanted) {
  if (devices.empty() && wanted.empty()) throw std::runtime_error("no OpenCL driver with a device is installed");
  if (wanted.empty()) {
    const auto gpu =
        std::ranges::find_if(devices, [](const auto& one) { return one.device.type & CL_DEVICE_TYPE_GPU; });
    return gpu == devices.end() ? devices.front() : *gpu;
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    if (wanted == std::to_string(i)) return devices[i];
  }
  const auto named =
      std::ranges::find_if(devices, [&](const auto& one) { return one.device.name.find(wanted) != std::string::npos; });
  if (named != devices.end()) return *named;
  const std::string_view nearest = nearestName(wanted, profile::shippedNames());
  throw std::runtime_error(
      format("no device matches '{}'; {}", wanted,
             nearest.empty() ? "'clarify profile --list' shows them" : format("did you mean '{}'?", nearest)));
}

}  // namespace

int listProfiles() {
  std::cout << "Profiles for --as:\n";
  for (const std::string_view name : profile::shippedNames()) {
    std::cout << format("  {:<18}{}\n", name, profile::load(std::string(name)).device.name);
  }
  std::cout << "\nDevices that 'clarify profile DEVICE' can describe:\n";
  size_t index = 0;
  for (const profile::Profile& profile : installedDevices())
    std::cout << format("  {:<18}{}\n", index++, profile.device.name);
  if (index == 0) std::cout << "  none\n";
  return 0;
}

int writeProfile(const std::string& device, const std::string& path) {
  const std::optional<std::string_view> shipped = profile::shippedText(device);
  const std::string text = shipped ? std::string(*shipped) : profile::toToml(choose(installedDevices(), device));
  if (path.empty()) return std::cout << text << std::flush ? 0 : 1;
  if (std::filesystem::exists(path))
    throw std::runtime_error(format("{} exists; remove it first, or choose another name", path));
  writeFile(path, text);
  return 0;
}

}  // namespace clarify::cli
