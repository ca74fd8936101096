#pragma once

#include <map>
#include <optional>

#include "rules/device_facts.hpp"

namespace clarify::profile {

/// How a device limits the groups of one kernel.
struct KernelModel {
  size_t groupRegisters = 0;     ///< Of 32 bits, which a group's work-items share. Zero if they set no limit.
  size_t itemRegisters = 0;      ///< A compiler spills beyond this many. Zero for no such cap.
  size_t reservedRegisters = 0;  ///< What each work-item needs besides the kernel's live values.
  size_t mostReported = 0;       ///< A cap on CL_KERNEL_WORK_GROUP_SIZE that launches need not keep to. Zero for none.
  cl_int code = CL_INVALID_WORK_GROUP_SIZE;
  std::map<std::string, size_t> measured;  ///< Limits by kernel name, which replace the estimate.
};

inline constexpr std::string_view kIntelAttributesExtension = "cl_intel_device_attribute_query";
inline constexpr size_t kIntelAttributes = 6;

/// What a profile file says. docs/profiles.md describes the format.
struct Profile {
  DeviceFacts device;  ///< Without image formats.
  bool hasImages = false;
  KernelModel kernels;
  /// Empty, or the answers to the queries from CL_DEVICE_IP_VERSION_INTEL on. DPC++ refuses a GPU of Intel's without
  /// them.
  std::vector<size_t> intelAttributes;
};

std::vector<std::string_view> shippedNames();
std::optional<std::string_view> shippedText(std::string_view name);
/// A shipped profile by its name, or else a file. Throws std::runtime_error with the line and the cause.
Profile load(const std::string& nameOrPath);
std::string toToml(const Profile& profile);

}  // namespace clarify::profile
