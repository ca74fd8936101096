#include "api/device_info.hpp"

#include "api/extension_info.hpp"
#include "api/language_info.hpp"
#include "api/platform.hpp"
#include "api/spirv.hpp"
#include "rules/versions.hpp"

namespace clarify::api {
namespace {

constexpr cl_device_fp_config kIeeeArithmetic = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;

Info languageVersions(const DeviceFacts& device) {
  std::vector<cl_name_version> versions;
  for (const unsigned version : rules::languageVersions(device))
    versions.push_back({numericVersion(version), "OpenCL C"});
  return Info::list(versions);
}

std::optional<Info> identityInfo(const DeviceFacts& device, cl_uint query) {
  switch (query) {
    case CL_DEVICE_TYPE: return Info::of<cl_device_type>(device.type);
    case CL_DEVICE_NAME: return Info::text(device.name);
    case CL_DEVICE_VENDOR: return Info::text(device.vendor);
    case CL_DEVICE_VENDOR_ID: return Info::of<cl_uint>(device.vendorId);
    case CL_DEVICE_PLATFORM: return Info::handle(&Platform::instance());
    case CL_DEVICE_PROFILE: return Info::text("FULL_PROFILE");
    case CL_DEVICE_VERSION: return Info::text(versionText(device.version));
    case CL_DEVICE_NUMERIC_VERSION: return Info::of<cl_version>(numericVersion(device.version));
    case CL_DRIVER_VERSION: return Info::text(CLARIFY_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION:
      return Info::text(format("OpenCL C {} Clarify", rules::versionName(device.languageVersion)));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return languageVersions(device);
    case CL_DEVICE_OPENCL_C_FEATURES: return Info::versioned(device.features, CL_MAKE_VERSION(3, 0, 0));
    case CL_DEVICE_EXTENSIONS: return Info::text(join(device.extensions, " "));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return extensionsWithVersions(device.extensions);
    // The specification prescribes this form. No test run has been submitted to Khronos, so it holds no real date.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return Info::text("v0000-01-01-00");
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE: return Info::flag(true);
    default: return std::nullopt;
  }
}

std::optional<Info> executionInfo(const DeviceFacts& device, cl_uint query) {
  switch (query) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return Info::of<cl_uint>(device.computeUnits);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return Info::of<cl_uint>(device.clockMegahertz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return Info::of<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return Info::list(device.maxItemSizes);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return Info::of<size_t>(device.maxGroupSize);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return Info::of<size_t>(device.preferredMultiple);
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return Info::flag(device.nonUniformGroups);
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return Info::flag(device.has("__opencl_c_work_group_collective_functions"));
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: return Info::flag(device.has("__opencl_c_generic_address_space"));
    // In a group that is one work-item wide, each work-item is a sub-group.
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return Info::of<cl_uint>(device.has("__opencl_c_subgroups") ? device.maxGroupSize : 0);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: return Info::flag(false);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      if (!device.has("cl_intel_required_subgroup_size")) return std::nullopt;
      return Info::list(device.subGroupSizes);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return Info::of<cl_device_exec_capabilities>(CL_EXEC_KERNEL | (device.nativeKernels ? CL_EXEC_NATIVE_KERNEL : 0));
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return Info::of<cl_command_queue_properties>(device.queueProperties());
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return Info::of<size_t>(1);
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return Info::of<size_t>(device.printfBytes);
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return Info::flag(true);
    default: return std::nullopt;
  }
}

std::optional<Info> arithmeticInfo(const DeviceFacts& device, cl_uint query) {
  const bool hasHalf = device.has("cl_khr_fp16");
  const bool hasDouble = device.has("cl_khr_fp64");
  constexpr cl_device_fp_config kDirectedRounding = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
  switch (query) {
    // The compiler fills SIMD lanes with neighbouring work-items, so scalar code is the fastest.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: return Info::of<cl_uint>(1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return Info::of<cl_uint>(hasDouble ? 1 : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: return Info::of<cl_uint>(hasHalf ? 1 : 0);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return Info::of<cl_uint>(std::min(device.vectorBytes, 16U));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return Info::of<cl_uint>(std::min(device.vectorBytes / 2, 16U));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return Info::of<cl_uint>(device.vectorBytes / 4);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return Info::of<cl_uint>(device.vectorBytes / 8);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return Info::of<cl_uint>(hasDouble ? device.vectorBytes / 8 : 0);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return Info::of<cl_uint>(hasHalf ? device.vectorBytes / 4 : 0);
    case CL_DEVICE_HALF_FP_CONFIG: return Info::of<cl_device_fp_config>(hasHalf ? kIeeeArithmetic : 0);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return Info::of<cl_device_fp_config>((kIeeeArithmetic | kDirectedRounding | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) &
                                           ~(device.singleDenormals ? 0 : CL_FP_DENORM));
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return Info::of<cl_device_fp_config>(hasDouble ? kIeeeArithmetic | kDirectedRounding : 0);
    default: return std::nullopt;
  }
}

cl_device_atomic_capabilities atomicCapabilities(const DeviceFacts& device) {
  const auto when = [&](std::string_view feature, cl_bitfield capability) {
    return device.has(feature) ? capability : 0;
  };
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         when("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
         when("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
         when("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
         when("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

std::optional<Info> memoryInfo(const DeviceFacts& device, cl_uint query) {
  switch (query) {
    case CL_DEVICE_ADDRESS_BITS: return Info::of<cl_uint>(device.addressBits);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return Info::of<cl_ulong>(device.globalMemory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return Info::of<cl_ulong>(device.maxAllocation);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return Info::of<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return Info::of<cl_ulong>(device.cacheSize);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return Info::of<cl_uint>(64);
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return Info::of<cl_device_local_mem_type>(device.localMemoryIsDedicated ? CL_LOCAL : CL_GLOBAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return Info::of<cl_ulong>(device.localMemory);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return Info::of<cl_ulong>(device.constantBuffer);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return Info::of<cl_uint>(device.constantArguments);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return Info::of<size_t>(device.parameterBytes);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return Info::of<size_t>(device.has("__opencl_c_program_scope_global_variables") ? device.constantBuffer : 0);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return Info::of<cl_uint>(8 * device.baseAlignment);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return Info::of<cl_uint>(sizeof(cl_long16));
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return Info::flag(false);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return Info::flag(device.type == CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_SVM_CAPABILITIES: return Info::of<cl_device_svm_capabilities>(device.svm);
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return Info::of<cl_uint>(0);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return Info::of<cl_device_atomic_capabilities>(atomicCapabilities(device));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return Info::of<cl_device_atomic_capabilities>(atomicCapabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                                     CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    default: return std::nullopt;
  }
}

std::optional<Info> imageInfo(const DeviceFacts& device, cl_uint query) {
  const ImageLimits& images = device.images;
  const bool sharesBuffers = device.has("cl_khr_image2d_from_buffer");
  switch (query) {
    case CL_DEVICE_IMAGE_SUPPORT: return Info::flag(!images.formats.empty());
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return Info::of<cl_uint>(images.readArguments);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: return Info::of<cl_uint>(images.writeArguments);
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: return Info::of<cl_uint>(images.readWriteArguments);
    case CL_DEVICE_MAX_SAMPLERS: return Info::of<cl_uint>(images.samplers);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return Info::of<size_t>(images.size2d.at(query - CL_DEVICE_IMAGE2D_MAX_WIDTH));
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH: return Info::of<size_t>(images.size3d.at(query - CL_DEVICE_IMAGE3D_MAX_WIDTH));
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return Info::of<size_t>(images.bufferPixels);
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return Info::of<size_t>(images.layers);
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: return Info::of<cl_uint>(sharesBuffers ? images.pitchAlignment : 0);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return Info::of<cl_uint>(sharesBuffers ? images.baseAlignment : 0);
    default: return std::nullopt;
  }
}

/// The answers that OpenCL 3.0 prescribes for a device without pipes, device-side enqueue or built-in kernels.
std::optional<Info> absentFeatureInfo(const DeviceFacts& /*device*/, cl_uint query) {
  switch (query) {
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return Info::of<cl_uint>(0);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: return Info::of<cl_bitfield>(0);
    case CL_DEVICE_BUILT_IN_KERNELS: return Info::text("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return Info::versioned({}, 0);
    default: return std::nullopt;
  }
}

cl_uint mostSubDevices(const DeviceFacts& device) { return device.isDivisible() ? device.computeUnits : 0; }

Info partitionSchemes(const Device& device) {
  if (mostSubDevices(device.facts()) == 0) return Info::of<cl_device_partition_property>(0);
  std::vector<cl_device_partition_property> schemes = {CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
  if (device.affinityDomains() != 0) schemes.push_back(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
  return Info::list(schemes);
}

/// Clarify answers these even for another driver's device. They are about its own objects, or about what it lacks.
bool isAboutClarify(const DeviceFacts& device, cl_uint query) {
  return query == CL_DEVICE_PLATFORM || (query >= CL_DEVICE_PARENT_DEVICE && query <= CL_DEVICE_REFERENCE_COUNT) ||
         query == CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR ||
         query == CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR ||
         query == CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR || absentFeatureInfo(device, query);
}

}  // namespace

std::optional<Info> deviceInfo(const Device& device, cl_uint query) {
  if (!isAboutClarify(device.facts(), query)) {
    if (const std::optional<std::string> bytes = device.ownAnswer(query))
      return query == CL_DEVICE_EXTENSIONS_WITH_VERSION ? withOwnRevisions(*bytes) : Info::list(*bytes);
    if (device.facts().isBridged) return hostExtensionInfo(device, query);
  }
  if (std::optional<Info> info = hostExtensionInfo(device, query)) return info;
  if (std::optional<Info> info = languageInfo(device.facts(), query)) return info;
  if (std::optional<Info> info = spirvInfo(device.facts(), query)) return info;
  if (!rules::answersQuery(device.facts(), query)) return std::nullopt;
  for (const auto topic : {identityInfo, executionInfo, arithmeticInfo, memoryInfo, imageInfo, absentFeatureInfo}) {
    if (std::optional<Info> info = topic(device.facts(), query)) return info;
  }
  switch (query) {
    case CL_DEVICE_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(device));
    case CL_DEVICE_PARENT_DEVICE: return Info::handle(device.parent().get());
    case CL_DEVICE_PARTITION_TYPE: return Info::list(device.partition());
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return Info::of<cl_uint>(mostSubDevices(device.facts()));
    case CL_DEVICE_PARTITION_PROPERTIES: return partitionSchemes(device);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return Info::of<cl_device_affinity_domain>(device.affinityDomains());
    default: return std::nullopt;
  }
}

}  // namespace clarify::api
