#include <iostream>

#include "cli/environment.hpp"
#include "devices/vendor/queries.hpp"
#include "rules/versions.hpp"

namespace clarify::cli {

int listDevices() {
  loadDriver();
  // Asking through the system's loader shows what a program under `clarify run` gets.
  const vendor::OpenCl cl = vendor::openLoader();
  const std::vector<cl_device_id> devices = vendor::allDevices(cl);
  if (devices.empty()) throw std::runtime_error(format("the loader, {}, cannot reach the driver", cl.path));
  const auto row = [](std::string_view label, const auto& value) {
    std::cout << format("   {:<18}{}\n", label, value);
  };
  for (size_t i = 0; i < devices.size(); ++i) {
    const DeviceFacts device = vendor::describeDevice(cl, devices[i]);
    std::cout << format("{}: {}\n", i, device.name);
    row("version", "OpenCL " + rules::versionName(device.version));
    row("compute units", device.computeUnits);
    row("largest group", device.maxGroupSize);
    row("local memory", format("{} bytes", device.localMemory));
    row("global memory", format("{} bytes", device.globalMemory));
    row("largest buffer", format("{} bytes", device.maxAllocation));
    row("extensions", join(device.extensions, " "));
  }
  return 0;
}

}  // namespace clarify::cli
