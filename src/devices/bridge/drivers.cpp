#include "devices/bridge/drivers.hpp"

#include <dlfcn.h>

#include <cstring>
#include <set>

#include "report/publish.hpp"
#include "rules/other_drivers.hpp"
#include "rules/versions.hpp"
#include "support/file.hpp"

namespace clarify::bridge {
namespace {

namespace fs = std::filesystem;

std::string libraryNamedBy(const fs::path& file) {
  if (file.extension() != ".icd") return file;
  const std::optional<std::string> text = readFile(file);
  if (!text) throwSystemError("it cannot be read");
  constexpr std::string_view kSpace = " \t\r\n";
  const std::string_view rest = withoutByteOrderMark(*text);
  const size_t start = rest.find_first_not_of(kSpace);
  if (start == std::string::npos) throw std::runtime_error("it names no library");
  const std::string line(rest.substr(start, rest.find('\n', start) - start));
  return line.substr(0, line.find_last_not_of(kSpace) + 1);
}

std::vector<cl_platform_id> platformsOf(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) throw std::runtime_error(dlerror());
  const auto findFunction =
      reinterpret_cast<decltype(&clGetExtensionFunctionAddress)>(dlsym(library, "clGetExtensionFunctionAddress"));
  void* list = findFunction ? findFunction("clIcdGetPlatformIDsKHR") : nullptr;
  if (!list) throw std::runtime_error(format("{} is no OpenCL driver, since it lacks clIcdGetPlatformIDsKHR", path));
  return vendor::enumerate<cl_platform_id>(reinterpret_cast<decltype(&clGetPlatformIDs)>(list));
}

/// Nothing for Clarify itself. An older driver's table is shorter than ours.
std::optional<vendor::OpenCl> callsOf(cl_platform_id platform, const std::string& path) {
  const cl_icd_dispatch* table = *reinterpret_cast<const cl_icd_dispatch* const*>(platform);
  if (vendor::askText(table->clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR) == "CLARIFY") return std::nullopt;
  const std::string version = vendor::askText(table->clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
  if (rules::parseVersion(version).value_or(0) < 120)
    throw std::runtime_error(format("it has '{}', and Clarify needs OpenCL 1.2", version));
  vendor::OpenCl cl{{}, path};
  std::memcpy(static_cast<cl_icd_dispatch*>(&cl), table,
              offsetof(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform));
  return cl;
}

void addDevicesOf(const fs::path& file, cl_device_type type, std::vector<FoundDevice>& devices) {
  const std::string library = libraryNamedBy(file);
  const std::vector<cl_platform_id> platforms = platformsOf(library);
  // A driver whose hardware is absent is normal among the installed ones.
  const bool isAskedFor = type == CL_DEVICE_TYPE_ALL;
  if (platforms.empty() && isAskedFor) throw std::runtime_error("the driver has no platform");
  for (cl_platform_id platform : platforms) {
    const std::optional<vendor::OpenCl> cl = callsOf(platform, library);
    if (!cl) continue;
    const auto ids = vendor::enumerate<cl_device_id>(cl->clGetDeviceIDs, platform, type);
    if (ids.empty() && isAskedFor) throw std::runtime_error("the driver finds no device");
    for (cl_device_id id : ids) {
      if (std::ranges::count(devices, id, &FoundDevice::id) == 0) devices.push_back({*cl, platform, id});
    }
  }
}

}  // namespace

void addDevicesAt(const std::string& place, cl_device_type type, std::vector<FoundDevice>& devices) {
  std::error_code notFolder;
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(place, notFolder)) {
    if (entry.path().extension() == ".icd") files.insert(entry.path());
  }
  if (notFolder && !place.ends_with('/')) files.insert(place);
  if (files.empty() && type == CL_DEVICE_TYPE_ALL) publish(rules::driverUnavailable(place, "it holds no .icd file"));
  for (const fs::path& file : files) {
    try {
      addDevicesOf(file, type, devices);
    } catch (const std::runtime_error& error) {
      publish(rules::driverUnavailable(file.string(), error.what()));
    }
  }
}

}  // namespace clarify::bridge
