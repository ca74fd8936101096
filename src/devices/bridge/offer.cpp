#include "devices/bridge/offer.hpp"

#include <cstring>

#include "devices/bridge/extensions.hpp"
#include "devices/bridge/usm.hpp"
#include "devices/cpu/facts.hpp"
#include "rules/image_formats.hpp"

namespace clarify::bridge {
namespace {

constexpr std::array<cl_mem_flags, 4> kImageAccesses = {CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_READ_ONLY,
                                                        CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE};

template <class Value>
std::string bytesOf(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Drivers disagree on whether the unused channel of CL_Rx and CL_RGx takes room.
bool hasKnownSize(const cl_image_format& format) {
  return pixelBytes(format) != 0 && format.image_channel_order != CL_Rx && format.image_channel_order != CL_RGx;
}

DeviceFacts factsOf(const FoundDevice& device) {
  DeviceFacts facts = vendor::describeDevice(device.cl, device.id);
  if (facts.maxGroupSize == 0) throw std::runtime_error("a device does not answer its queries");
  std::erase_if(facts.extensions, std::not_fn(isPassedOn));
  std::erase_if(facts.features, std::not_fn(isPassedOn));
  facts.usm = bridgedUsm(device, facts.usm);
  if (!device.cl.clSVMAlloc) facts.svm = 0;
  if (!device.cl.clCreateProgramWithIL) facts.spirvVersion = 0;
  for (const auto& [name, works] :
       {std::pair(kUsmExtension, facts.usm.device != 0), std::pair("cl_khr_il_program", facts.spirvVersion != 0),
        std::pair("cl_khr_suggested_local_work_size",
                  device.extensions.clGetKernelSuggestedLocalWorkSizeKHR != nullptr)}) {
    if (!works) std::erase(facts.extensions, name);
  }
  for (const char* name :
       {"cl_khr_icd", "cl_khr_device_uuid", "cl_intel_create_buffer_with_properties", kCommandBufferExtension}) {
    if (!facts.has(name)) facts.extensions.emplace_back(name);
  }
  facts.isBridged = true;
  facts.outOfOrderQueues = true;
  return facts;
}

}  // namespace

Offer::Offer(FoundDevice device) : device_(std::move(device)), facts_(factsOf(device_)) {
  if (!facts_.images.formats.empty()) readImageFormats();
}

/// Only a context tells them, and making one is slow.
void Offer::readImageFormats() {
  const Session session(device_, facts_.name);
  std::vector<cl_image_format>& all = facts_.images.formats;
  all.clear();
  for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; type <= CL_MEM_OBJECT_IMAGE1D_BUFFER; ++type) {
    for (const cl_mem_flags access : kImageAccesses) {
      if (access == CL_MEM_KERNEL_READ_AND_WRITE && facts_.version < 200) continue;
      auto& formats = formats_[{access, type}];
      formats =
          vendor::enumerate<cl_image_format>(device_.cl.clGetSupportedImageFormats, session.context(), access, type);
      std::erase_if(formats, std::not_fn(hasKnownSize));
      for (const cl_image_format& format : formats) {
        if (std::ranges::none_of(all, [&](const cl_image_format& known) { return known == format; }))
          all.push_back(format);
      }
    }
  }
}

std::vector<cl_image_format> Offer::imageFormats(cl_mem_flags flags, cl_mem_object_type type) const {
  const auto* access = std::ranges::find_if(kImageAccesses, [&](cl_mem_flags flag) { return (flags & flag) != 0; });
  const auto found = formats_.find({access == kImageAccesses.end() ? CL_MEM_READ_WRITE : *access, type});
  return found == formats_.end() ? std::vector<cl_image_format>() : found->second;
}

DeviceFacts Offer::factsOn(const DeviceFacts& host) const {
  DeviceFacts facts = cpu::limitedToHost(facts_, !facts_.images.formats.empty(), host);
  facts.languageVersion = std::min(facts.languageVersion, 200U);
  facts.svm &= host.svm;
  // These add no built-ins that the CPU lacks, so the two compilers should agree on their macros.
  for (const char* name : {"cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_pragma_unroll",
                           "cl_intel_device_attribute_query"}) {
    if (facts_.has(name)) facts.extensions.emplace_back(name);
  }
  if (facts_.has("cl_khr_subgroups") && facts.has("__opencl_c_subgroups"))
    facts.extensions.emplace_back("cl_khr_subgroups");
  return facts;
}

std::string Offer::withoutWithheld(std::string_view namesWithVersions) const {
  std::string kept;
  cl_name_version entry;
  for (; namesWithVersions.size() >= sizeof entry; namesWithVersions.remove_prefix(sizeof entry)) {
    std::memcpy(&entry, namesWithVersions.data(), sizeof entry);
    const std::string_view name(entry.name, strnlen(entry.name, sizeof entry.name));
    if (facts_.has(name)) kept += bytesOf(entry);
  }
  return kept;
}

std::optional<std::string> Offer::answer(cl_device_info query) const {
  std::optional<std::string> own = askBytes(device_.cl.clGetDeviceInfo, device_.id, query);
  if (!own) return own;
  const std::string_view text = std::string_view(*own).substr(0, own->find('\0'));
  switch (query) {
    // Programs cache binaries by the device's name and this, and the bare driver cannot load Clarify's.
    case CL_DRIVER_VERSION: return format("{} Clarify " CLARIFY_VERSION, text) + '\0';
    case CL_DEVICE_EXTENSIONS: {
      std::vector<std::string> names = split(text, ' ');
      const bool lacksSome = std::erase_if(names, [&](const std::string& name) { return !facts_.has(name); }) != 0;
      return lacksSome ? join(names, " ") + (text.ends_with(' ') ? " " : "") + '\0' : own;
    }
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES: return withoutWithheld(*own);
    case CL_DEVICE_IL_VERSION: return facts_.spirvVersion != 0 ? own : std::string(1, '\0');
    case CL_DEVICE_SVM_CAPABILITIES: return bytesOf(facts_.svm);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return bytesOf(vendor::ask<cl_bitfield>(device_.cl.clGetDeviceInfo, device_.id, query) &
                     facts_.queueProperties());
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL: return bytesOf(facts_.usm.host);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: return bytesOf(facts_.usm.device);
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: return bytesOf(facts_.usm.shared);
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: return bytesOf(facts_.usm.crossDevice);
    default: return own;
  }
}

std::optional<std::string> Offer::platformAnswer(cl_platform_info query) const {
  return askBytes(device_.cl.clGetPlatformInfo, device_.platform, query);
}

}  // namespace clarify::bridge
