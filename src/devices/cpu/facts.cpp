#include "devices/cpu/facts.hpp"

#include <unistd.h>

#include "host/processor.hpp"
#include "protocol/extensions.hpp"
#include "protocol/spirv_features.hpp"
#include "protocol/sub_groups.hpp"
#include "rules/extension_calls.hpp"
#include "rules/image_formats.hpp"
#include "rules/versions.hpp"
#include "support/text.hpp"

namespace clarify::cpu {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr cl_bitfield kUsmAccess = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
constexpr cl_bitfield kConcurrentUsmAccess = kUsmAccess | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                             CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

std::vector<cl_image_format> imageFormats() {
  std::vector<cl_image_format> formats;
  for (const cl_channel_order order :
       {CL_R, CL_A, CL_RG, CL_RA, CL_RGBA, CL_BGRA, CL_ARGB, CL_INTENSITY, CL_LUMINANCE, CL_DEPTH}) {
    for (const cl_channel_type type :
         {CL_UNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT8, CL_SNORM_INT16, CL_SIGNED_INT8, CL_SIGNED_INT16,
          CL_SIGNED_INT32, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT}) {
      if (pixelBytes({order, type}) != 0) formats.push_back({order, type});
    }
  }
  return formats;
}

}  // namespace

DeviceFacts describeHost(cl_uint computeUnits, const std::string& chosenCpu) {
  const host::Processor processor = host::describeProcessor();
  const unsigned vectorBytes = host::vectorBytes(chosenCpu);
  const auto memory = static_cast<cl_ulong>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const cl_ulong maxAllocation = std::max(memory / 4, 128 * kMiB);
  return {
      .name = processor.model.empty() ? "Clarify CPU" : format("Clarify CPU ({})", processor.model),
      .vendor = "Clarify",
      .vendorId = processor.vendorId,
      .type = CL_DEVICE_TYPE_CPU,
      .version = 310,
      .compilesOpenClC2 = true,
      .computeUnits = computeUnits,
      .clockMegahertz = processor.megahertz,
      .vectorBytes = vectorBytes,
      .nativeKernels = true,
      .outOfOrderQueues = true,
      .maxGroupSize = kMaxGroupSize,
      .maxItemSizes = {kMaxGroupSize, kMaxGroupSize, kMaxGroupSize},
      .preferredMultiple = vectorBytes / sizeof(cl_float),
      .nonUniformGroups = true,
      .subGroupSizes = {kSubGroupSizes.begin(), kSubGroupSizes.end()},
      .globalMemory = memory,
      .maxAllocation = maxAllocation,
      .cacheSize = processor.largestCache,
      .localMemory = 512 * kKiB,
      .constantBuffer = 128 * kMiB,
      .constantArguments = 256,
      .parameterBytes = 4 * kKiB,
      .baseAlignment = kBlockAlignment,
      .printfBytes = 16 * kMiB,
      .images = {.size2d = {16384, 16384},
                 .size3d = {2048, 2048, 2048},
                 .bufferPixels = std::min<size_t>(maxAllocation / sizeof(cl_float4), 128 * kMiB),
                 .layers = 2048,
                 .readArguments = 128,
                 .writeArguments = 128,
                 .readWriteArguments = 128,
                 .samplers = 32,
                 .formats = imageFormats()},
      .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS,
      .usm = {kConcurrentUsmAccess, kConcurrentUsmAccess, kConcurrentUsmAccess, kConcurrentUsmAccess},
      .extensions = implementedExtensions(),
      .features = implementedFeatures(),
      .spirvVersion = kNewestSpirv,
  };
}

DeviceFacts limitedToHost(DeviceFacts device, bool hasImages, const DeviceFacts& host) {
  // Clang enables its features by these names, even for a language version that has no feature macros.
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
  // A profile need not give the version, and then has the one that the extension demands.
  device.spirvVersion = std::clamp(device.spirvVersion, device.has("cl_khr_il_program") ? 100U : 0U, host.spirvVersion);
  // A profile says only whether the device has USM. GPUs that do, have these three kinds.
  if (device.has(kUsmExtension) && device.usm.device == 0)
    device.usm = device.type == CL_DEVICE_TYPE_CPU ? host.usm : UsmCapabilities{kUsmAccess, kUsmAccess, kUsmAccess};
  if (device.version >= 310) device.version = rules::hasAllOfVersion31(device) ? 310 : 300;

  std::erase_if(device.subGroupSizes, [](size_t size) { return !isSubGroupSize(size); });
  if (device.subGroupSizes.empty() && device.has("cl_intel_required_subgroup_size"))
    device.subGroupSizes = host.subGroupSizes;
  if (!isSubGroupSize(device.lockstepWidth)) device.lockstepWidth = 0;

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
