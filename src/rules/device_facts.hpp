#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "support/arithmetic.hpp"

namespace clarify {

using Size3 = std::array<size_t, 3>;

inline size_t volumeOf(const Size3& size) { return saturatingMultiply(saturatingMultiply(size[0], size[1]), size[2]); }

inline constexpr cl_uint kNvidiaVendorId = 0x10de;
inline constexpr cl_uint kIntelVendorId = 0x8086;

struct ImageLimits {
  std::array<size_t, 2> size2d{};
  Size3 size3d{};
  size_t bufferPixels = 0;
  size_t layers = 0;
  cl_uint readArguments = 0;
  cl_uint writeArguments = 0;
  cl_uint readWriteArguments = 0;
  cl_uint samplers = 0;
  cl_uint pitchAlignment = 1;  ///< In pixels, for an image that is made of a buffer.
  cl_uint baseAlignment = 1;
  std::vector<cl_image_format> formats;  ///< Empty if the device has no images.
};

/// What a device may do with each kind of unified shared memory, as CL_UNIFIED_SHARED_MEMORY_*_INTEL flags.
struct UsmCapabilities {
  cl_bitfield host = 0;
  cl_bitfield device = 0;
  cl_bitfield shared = 0;
  cl_bitfield crossDevice = 0;  ///< Shared memory that was made for another device, or for none.
};

/// What a device says of itself. The queries answer from this, and the rules enforce it.
struct DeviceFacts {
  std::string name;
  std::string vendor;
  cl_uint vendorId = 0;
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  cl_uint version = 300;          ///< 120 for OpenCL 1.2.
  cl_uint languageVersion = 120;  ///< The one in CL_DEVICE_OPENCL_C_VERSION.
  bool compilesOpenClC2 = false;  ///< It takes -cl-std=CL2.0 although `languageVersion` is lower.
  cl_uint computeUnits = 1;
  cl_uint clockMegahertz = 0;
  cl_uint addressBits = 64;
  cl_uint vectorBytes = 16;
  bool singleDenormals = true;
  bool nativeKernels = false;
  bool outOfOrderQueues = false;
  bool isBridged = false;  ///< Another driver runs it, with a memory of its own.

  size_t maxGroupSize = 0;
  Size3 maxItemSizes{};
  size_t preferredMultiple = 1;
  bool nonUniformGroups = false;
  std::vector<size_t> subGroupSizes;  ///< Those that a kernel may require, in rising order.
  size_t lockstepWidth = 0;           ///< How many work-items move together, as in a warp. Zero if none do.
  size_t groupRegisters = 65536;      ///< Only NVIDIA's driver reports it, and it is used only for that.

  cl_ulong globalMemory = 0;
  cl_ulong maxAllocation = 0;
  cl_ulong cacheSize = 0;
  cl_ulong localMemory = 0;
  bool localMemoryIsDedicated = false;
  cl_ulong constantBuffer = 0;
  cl_uint constantArguments = 0;
  size_t parameterBytes = 0;
  size_t baseAlignment = 0;  ///< In bytes.
  size_t printfBytes = 0;

  ImageLimits images;
  cl_device_svm_capabilities svm = 0;
  UsmCapabilities usm;
  std::vector<std::string> extensions;
  std::vector<std::string> features;  ///< Of OpenCL C 3.0.
  cl_uint spirvVersion = 0;           ///< The newest that it takes, such as 140 for SPIR-V 1.4. Zero if it takes none.
  std::vector<std::string> optionPrefixes;  ///< A vendor's own build options, which Clarify's compiler ignores.

  cl_command_queue_properties queueProperties() const {
    return CL_QUEUE_PROFILING_ENABLE | (outOfOrderQueues ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  }
  bool isDivisible() const { return type == CL_DEVICE_TYPE_CPU && !isBridged; }
  bool has(std::string_view name) const {
    return std::ranges::count(extensions, name) || std::ranges::count(features, name);
  }
};

using Devices = std::span<const DeviceFacts* const>;

}  // namespace clarify
