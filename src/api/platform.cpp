#include "api/platform.hpp"

#include "api/extension_info.hpp"
#include "api/vendor_calls.hpp"
#include "report/publish.hpp"
#include "rules/devices.hpp"
#include "support/immortal.hpp"

namespace clarify::api {
namespace {

const DeviceList& rootDevices() {
  static const Immortal<DeviceList> devices([] {
    DeviceList found = findDevices();
    std::map<std::string, size_t> namesakes;
    for (const auto& device : found) {
      device->setOrdinal(namesakes[device->facts().name]++);
      HandleTable::instance().add(device, "clGetDeviceIDs", HandleTable::Lifetime::Permanent);
    }
    return found;
  }());
  return *devices;
}

/// Clients choose their calls by the platform's version, so it is that of the newest device and no later.
unsigned newestVersion() {
  unsigned version = rootDevices().empty() ? 310 : 0;
  for (const auto& device : rootDevices()) version = std::max(version, device->facts().version);
  return version;
}

/// The extensions that every device has.
std::vector<std::string> platformExtensions() {
  if (rootDevices().empty()) return {"cl_khr_icd"};
  std::vector<std::string> names = rootDevices().front()->facts().extensions;
  for (const auto& device : rootDevices())
    std::erase_if(names, [&](const std::string& name) { return !device->facts().has(name); });
  return names;
}

/// Many programs ask for a GPU first and then for any device, so the hint is held back, and dropped if one is found.
void hintAtProfiles(cl_device_type type, bool isFound, bool isTaken) {
  static std::atomic<bool> hasDevice;
  if (isFound && isTaken) hasDevice = true;
  const bool wantsGpu = !isFound && (type & CL_DEVICE_TYPE_GPU) && !hasDevice && !rootDevices().empty();
  if (wantsGpu) publishLater(rules::noGpu().report());
  if (isFound) publishLater(std::nullopt);
}

/// Programs choose their paths by these, so a platform that takes another's place gives that one's answers.
bool identifiesPlatform(cl_uint query) {
  return (query >= CL_PLATFORM_PROFILE && query <= CL_PLATFORM_VENDOR) || query == CL_PLATFORM_NUMERIC_VERSION;
}

std::optional<Info> platformInfo(const Platform& /*platform*/, cl_uint query) {
  if (identifiesPlatform(query) && !rootDevices().empty()) {
    if (const std::optional<std::string> bytes = rootDevices().front()->ownPlatformAnswer(query))
      return Info::list(*bytes);
  }
  switch (query) {
    case CL_PLATFORM_PROFILE: return Info::text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return Info::text(versionText(Platform::version()));
    case CL_PLATFORM_NUMERIC_VERSION: return Info::of<cl_version>(numericVersion(Platform::version()));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return Info::text("Clarify");
    case CL_PLATFORM_EXTENSIONS: return Info::text(join(platformExtensions(), " "));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return extensionsWithVersions(platformExtensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return Info::of<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return Info::text("CLARIFY");
    default: return std::nullopt;
  }
}

auto getPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  rules::checkEnumeration("platforms", platforms, capacity, count);
  return [=] {
    if (platforms) *platforms = static_cast<cl_platform_id>(Platform::instance().handle());
    if (count) *count = 1;
  };
}

Answer getPlatformInfo(cl_platform_id platform, cl_uint query, size_t capacity, void* value, size_t* size) {
  return getInfo<Platform, "platform", platformInfo>(platform ? platform : Platform::instance().handle(), query,
                                                     capacity, value, size);
}

/// Programs take a function for a sign that they may use its extension, so some device must have that.
void* findExtensionFunction(std::string_view wanted) {
  const auto ifOffered = [](const char* extension, auto function) {
    const auto offers = [&](const std::shared_ptr<Device>& device) { return device->facts().has(extension); };
    return std::ranges::any_of(rootDevices(), offers) ? reinterpret_cast<void*>(function) : nullptr;
  };
  if (wanted == "clCreateBufferNV") return ifOffered("cl_nv_create_buffer", bufferCreatorOfNvidia());
  if (wanted == "clCreateCommandQueueWithPropertiesKHR")
    return ifOffered("cl_khr_create_command_queue", queueCreatorOfExtension());
  if (wanted == "clGetKernelSubGroupInfoKHR") {
    void* function = ifOffered("cl_khr_subgroups", dispatchTable().clGetKernelSubGroupInfoKHR);
    return function ? function : ifOffered("cl_intel_subgroups", dispatchTable().clGetKernelSubGroupInfoKHR);
  }
#define CLARIFY_EXTENSION_CALL(name, extension, ...) \
  if (wanted == #name) return ifOffered(extension, extensionTable.name);
#include "rules/extension_calls.inc"
#undef CLARIFY_EXTENSION_CALL
  return nullptr;
}

auto findFunction(const char* name) {
  return [wanted = std::string_view(name ? name : "")] {
    if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(dispatchTable().clGetPlatformIDs);
    if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(dispatchTable().clGetPlatformInfo);
    return findExtensionFunction(wanted);
  };
}

auto findPlatformFunction(cl_platform_id platform, const char* name) {
  resolve<Platform>(platform, "platform");
  return findFunction(name);
}

// Unloading is only a hint, and there is nothing to free, since the compiler is another process.
auto unloadCompiler() { return kNothingToCommit; }

auto unloadPlatformCompiler(cl_platform_id platform) {
  resolve<Platform>(platform, "platform");
  return kNothingToCommit;
}

}  // namespace

std::string versionText(unsigned version) {
  return format("OpenCL {} Clarify " CLARIFY_VERSION, rules::versionName(version));
}

const Platform& Platform::instance() {
  static const Platform& platform = []() -> const Platform& {
    const auto created = std::make_shared<Platform>();
    HandleTable::instance().setDispatch(&dispatchTable());
    HandleTable::instance().add(created, "clGetPlatformIDs", HandleTable::Lifetime::Permanent);
    return *created;
  }();
  return platform;
}

unsigned Platform::version() {
  static const unsigned kVersion = [] {
    const auto own =
        rootDevices().empty() ? std::nullopt : rootDevices().front()->ownPlatformAnswer(CL_PLATFORM_VERSION);
    return rules::parseVersion(own.value_or("")).value_or(newestVersion());
  }();
  return kVersion;
}

void Platform::check(const void* handle, const char* parameter) {
  if (handle != nullptr && handle != instance().handle()) resolve<Platform>(handle, parameter);
}

DeviceList Platform::devicesOfType(cl_device_type type, bool isTaken) {
  DeviceList devices = rootDevices();
  std::erase_if(devices, [&](const auto& device) {
    return !(type & (device->facts().type | (device == rootDevices().front() ? CL_DEVICE_TYPE_DEFAULT : 0)));
  });
  hintAtProfiles(type, !devices.empty(), isTaken);
  if (devices.empty()) rules::noMatchingDevice(type).raise();
  return devices;
}

void addPlatformCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clGetPlatformIDs, getPlatformIds);
  CLARIFY_ENTRY(clGetPlatformInfo, getPlatformInfo);
  CLARIFY_ENTRY(clGetExtensionFunctionAddress, findFunction);
  CLARIFY_ENTRY(clGetExtensionFunctionAddressForPlatform, findPlatformFunction);
  CLARIFY_ENTRY(clUnloadCompiler, unloadCompiler);
  CLARIFY_ENTRY(clUnloadPlatformCompiler, unloadPlatformCompiler);
}

}  // namespace clarify::api
