#include "rules/versions.hpp"

#include <CL/cl_ext.h>

#include <cctype>

namespace clarify::rules {

std::string versionName(unsigned version) { return format("{}.{}", version / 100, version / 10 % 10); }

std::optional<unsigned> parseVersion(std::string_view text) {
  const size_t dot = text.find('.');
  const auto isDigit = [&](size_t at) {
    return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at]));
  };
  if (dot == std::string_view::npos || !isDigit(dot - 1) || !isDigit(dot + 1)) return std::nullopt;
  return 100 * (text[dot - 1] - '0') + 10 * (text[dot + 1] - '0');
}

bool hasAllOfVersion31(const DeviceFacts& device) {
  constexpr std::array kRequired = {"__opencl_c_subgroups",
                                    "cl_khr_device_uuid",
                                    "cl_khr_extended_bit_ops",
                                    "cl_khr_integer_dot_product",
                                    "cl_khr_spirv_queries",
                                    "cl_khr_subgroup_extended_types",
                                    "cl_khr_subgroup_rotate",
                                    "cl_khr_subgroup_shuffle",
                                    "cl_khr_subgroup_shuffle_relative",
                                    "cl_khr_suggested_local_work_size"};
  return device.spirvVersion >= 140 &&
         std::ranges::all_of(kRequired, [&](const char* name) { return device.has(name); });
}

bool answersQuery(const DeviceFacts& device, cl_device_info query) {
  // Each version numbered its queries after those of the one before.
  if (query <= CL_DEVICE_OPENCL_C_VERSION) return true;
  if (query <= CL_DEVICE_PRINTF_BUFFER_SIZE) return device.version >= 120;
  if (query <= CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT && device.has("cl_khr_image2d_from_buffer")) return true;
  if (query == CL_DEVICE_SUB_GROUP_SIZES_INTEL) return true;
  if (query <= CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT) return device.version >= 200;
  return device.version >= (query <= CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS ? 210 : 300);
}

std::vector<unsigned> languageVersions(const DeviceFacts& device) {
  std::vector<unsigned> versions = {100, 110, 120, 200};
  std::erase_if(versions, [&](unsigned version) { return version > device.languageVersion; });
  if (device.compilesOpenClC2) versions.push_back(200);
  if (device.version >= 300) versions.push_back(300);
  if (device.version >= 310) versions.push_back(310);
  return versions;
}

bool compiles(const DeviceFacts& device, const Language& language) {
  if (!language.isCxx) return std::ranges::count(languageVersions(device), language.version) != 0;
  return device.has("cl_ext_cxx_for_opencl") && (language.version < 300 || device.version >= 300);
}

Refusal versionTooOld(std::string_view call, unsigned needed, const DeviceFacts& device) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kPredecessors = {{
      {"clCreateCommandQueueWithProperties", "clCreateCommandQueue"},
      {"clCreateSamplerWithProperties", "clCreateSampler"},
      {"clCreateBufferWithProperties", "clCreateBuffer"},
      {"clCreateImageWithProperties", "clCreateImage"},
      {"clCreateImage", "clCreateImage2D or clCreateImage3D"},
      {"clGetKernelSuggestedLocalWorkSize", "clGetKernelSuggestedLocalWorkSizeKHR"},
      {"clCloneKernel", "clCreateKernel"},
      {"clEnqueueMarkerWithWaitList", "clEnqueueMarker"},
      {"clEnqueueBarrierWithWaitList", "clEnqueueBarrier"},
  }};
  Refusal refusal(Rule::VersionTooOld, CL_INVALID_OPERATION, "{} needs OpenCL {}, but {} has {}", call,
                  versionName(needed), device.name, versionName(device.version));
  refusal.note("a driver that lacks the call may crash instead of refusing it");
  for (const auto& [newer, older] : kPredecessors) {
    if (newer == call) return refusal.help("use {} when CL_DEVICE_VERSION is lower", older);
  }
  return refusal.help("check CL_DEVICE_VERSION first, and take another path when it is lower");
}

}  // namespace clarify::rules
