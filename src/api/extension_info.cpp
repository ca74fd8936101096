#include "api/extension_info.hpp"

#include <charconv>

#include "support/digest.hpp"
#include "support/file.hpp"

namespace clarify::api {
namespace {

cl_version versionOf(std::string_view extension) {
  if (extension == kCommandBufferExtension) return CL_MAKE_VERSION(0, 9, 8);
  if (extension == kUsmExtension) return CL_MAKE_VERSION(1, 1, 0);
  return CL_MAKE_VERSION(extension == "cl_khr_integer_dot_product" ? 2 : 1, 0, 0);
}

/// A UUID of version 8, which is the one for an application's own scheme.
Info uuidOf(const std::string& identity) {
  const std::string hexadecimal = digest({identity});
  std::array<cl_uchar, CL_UUID_SIZE_KHR> uuid{};
  for (size_t i = 0; i < uuid.size(); ++i) std::from_chars(&hexadecimal[2 * i], &hexadecimal[2 * i + 2], uuid[i], 16);
  uuid[6] = (uuid[6] & 0x0F) | 0x80;
  uuid[8] = (uuid[8] & 0x3F) | 0x80;
  return Info::list(uuid);
}

/// It is the same in every process on this machine, and in every release.
std::string identityOf(const Device& device) {
  const std::string whole = device.parent()
                                ? identityOf(*device.parent())
                                : "Clarify " + readFile("/etc/machine-id").value_or("") + device.facts().name;
  return format("{}/{}/{}", whole, join(device.partition(), ","), device.ordinal());
}

std::optional<Info> uuidInfo(const Device& device, cl_uint query) {
  switch (query) {
    case CL_DEVICE_UUID_KHR: return uuidOf(identityOf(device));
    case CL_DRIVER_UUID_KHR: return uuidOf("Clarify " CLARIFY_VERSION);
    // Only Windows has LUIDs.
    case CL_DEVICE_LUID_VALID_KHR: return Info::flag(false);
    case CL_DEVICE_LUID_KHR: return Info::list(std::array<cl_uchar, CL_LUID_SIZE_KHR>{});
    case CL_DEVICE_NODE_MASK_KHR: return Info::of<cl_uint>(0);
    default: return std::nullopt;
  }
}

std::optional<Info> usmInfo(const Device& device, cl_uint query) {
  const UsmCapabilities& usm = device.facts().usm;
  switch (query) {
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL: return Info::of<cl_bitfield>(usm.host);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: return Info::of<cl_bitfield>(usm.device);
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: return Info::of<cl_bitfield>(usm.shared);
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: return Info::of<cl_bitfield>(usm.crossDevice);
    // The checker could not tell a pointer from malloc from a wild one, and few GPUs can use one.
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL: return Info::of<cl_bitfield>(0);
    default: return std::nullopt;
  }
}

std::optional<Info> commandBufferInfo(const Device& device, cl_uint query) {
  switch (query) {
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return Info::of<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
      return Info::of<cl_command_queue_properties>(device.facts().queueProperties());
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: return Info::of<cl_command_queue_properties>(0);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Info> hostExtensionInfo(const Device& device, cl_uint query) {
  for (const auto& [extension, answer] :
       {std::pair("cl_khr_device_uuid", &uuidInfo), std::pair(kUsmExtension, &usmInfo),
        std::pair(kCommandBufferExtension, &commandBufferInfo)}) {
    if (std::optional<Info> info = answer(device, query); info && device.facts().has(extension)) return info;
  }
  return std::nullopt;
}

Info extensionsWithVersions(std::span<const std::string> names) {
  std::vector<cl_name_version> entries;
  for (const std::string& name : names) entries.push_back(nameWithVersion(name, versionOf(name)));
  return Info::list(entries);
}

Info withOwnRevisions(std::string_view answer) {
  std::vector<cl_name_version> entries(answer.size() / sizeof(cl_name_version));
  answer.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(cl_name_version));
  for (cl_name_version& entry : entries) {
    if (std::string_view(entry.name) == kCommandBufferExtension) entry.version = versionOf(kCommandBufferExtension);
  }
  return Info::list(entries);
}

}  // namespace clarify::api
