#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

namespace clarify {

using Size3 = std::array<size_t, 3>;

struct ImageLimits {
  size_t size2d = 0;  ///< Width and height alike.
  size_t size3d = 0;
  size_t bufferPixels = 0;
  size_t layers = 0;
  cl_uint readArguments = 0;
  cl_uint writeArguments = 0;
  cl_uint readWriteArguments = 0;
  cl_uint samplers = 0;
  std::vector<cl_image_format> formats;
};

/// What a device says of itself. The queries answer from this, and the rules enforce it.
struct DeviceFacts {
  std::string name;
  std::string vendor;
  cl_uint vendorId = 0;
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  cl_uint computeUnits = 1;
  cl_uint clockMegahertz = 0;
  cl_uint addressBits = 64;
  cl_uint vectorBytes = 16;

  size_t maxGroupSize = 0;
  Size3 maxItemSizes{};
  bool nonUniformGroups = false;

  cl_ulong globalMemory = 0;
  cl_ulong maxAllocation = 0;
  cl_ulong cacheSize = 0;
  cl_ulong localMemory = 0;
  cl_ulong constantBuffer = 0;
  cl_uint constantArguments = 0;
  size_t parameterBytes = 0;
  size_t baseAlignment = 0;  ///< In bytes.

  ImageLimits images;
  cl_device_svm_capabilities svm = 0;
  cl_command_queue_properties queueProperties = 0;
  std::vector<std::string> extensions;
  std::vector<std::string> features;  ///< Of OpenCL C 3.0.

  size_t preferredMultiple() const { return vectorBytes / sizeof(cl_float); }
  bool has(std::string_view name) const {
    return std::ranges::count(extensions, name) || std::ranges::count(features, name);
  }
};

using Devices = std::span<const DeviceFacts* const>;

}  // namespace clarify
