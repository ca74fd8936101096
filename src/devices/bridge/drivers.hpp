#pragma once

#include "devices/vendor/queries.hpp"
#include "rules/extension_calls.hpp"

namespace clarify::bridge {

struct FoundDevice {
  /// The calls of its version, up to OpenCL 2.2, straight into the driver. Its `path` names the library.
  vendor::OpenCl cl;
  cl_platform_id platform;
  cl_device_id id;
  ExtensionCalls extensions;
};

/// Adds the devices of that type which the drivers at `place` have, unless they are there already. A place is an .icd
/// file, a folder of them, or a library. What fails is reported and left out. No driver is ever unloaded.
void addDevicesAt(const std::string& place, cl_device_type type, std::vector<FoundDevice>& devices);

}  // namespace clarify::bridge
