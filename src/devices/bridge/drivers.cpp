#include "devices/bridge/drivers.hpp"

#include <dlfcn.h>

#include <cstring>
#include <set>

#include "report/publish.hpp"
#include "rules/other_drivers.hpp"
#include "rules/versions.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"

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

/// A loaded driver, with the functions of cl_khr_icd.
class DriverLibrary {
 public:
  explicit DriverLibrary(std::string path)
      : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }

  const std::string& path() const { return path_; }

  std::vector<cl_platform_id> platforms() const {
    return vendor::enumerate<cl_platform_id>(find<decltype(clGetPlatformIDs)>("clIcdGetPlatformIDsKHR"));
  }

  /// In version 1 of cl_khr_icd, each object starts with a pointer to the driver's dispatch table. In version 2 that
  /// table holds a tag in place of clGetPlatformIDs, and the loader asks for each function by name.
  const cl_icd_dispatch* dispatchOf(cl_platform_id platform) const {
    const auto& object = *reinterpret_cast<const IcdObject*>(platform);
    if (reinterpret_cast<intptr_t>(object.dispatch->clGetPlatformIDs) != kIcd2Tag) return object.dispatch;
    const auto findFunction = find<void*(cl_platform_id, const char*)>("clIcdGetFunctionAddressForPlatformKHR");
    const auto setDispatchData = find<cl_int(cl_platform_id, void*)>("clIcdSetPlatformDispatchDataKHR");
    const Immortal<cl_icd_dispatch> table;
#define CLARIFY_CALL(name, ...) setEntry(table->name, findFunction(platform, #name));
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
    // The application's loader may use this driver too, and finds its own table through the dispatch data.
    if (!object.dispatchData) setDispatchData(platform, &*table);
    return &*table;
  }

 private:
  static constexpr intptr_t kIcd2Tag = 0x4F50454E434C3331;

  struct IcdObject {
    const cl_icd_dispatch* dispatch;
    void* dispatchData;  ///< Only in version 2.
  };

  /// A function that the driver lacks fails with CL_INVALID_OPERATION, as it does through a loader.
  template <class Result, class... Parameters>
  static void setEntry(Result (*&entry)(Parameters...), void* function) {
    entry = reinterpret_cast<Result (*)(Parameters...)>(function);
    if (function) return;
    entry = []([[maybe_unused]] Parameters... arguments) -> Result {
      if constexpr (std::is_same_v<Result, cl_int>) {
        return CL_INVALID_OPERATION;
      } else {
        if constexpr ((std::is_same_v<Parameters, cl_int*> || ...)) {
          if (cl_int* code = std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...)))
            *code = CL_INVALID_OPERATION;
        }
        return Result();
      }
    };
  }

  template <class Function>
  Function* find(const char* name) const {
    const auto lookUp = reinterpret_cast<void* (*)(const char*)>(dlsym(handle_, "clGetExtensionFunctionAddress"));
    void* address = lookUp ? lookUp(name) : nullptr;
    if (!address) address = dlsym(handle_, name);
    if (!address) throw std::runtime_error(format("{} is no OpenCL driver, since it lacks {}", path_, name));
    return reinterpret_cast<Function*>(address);
  }

  std::string path_;
  void* handle_;
};

/// Returns nothing for Clarify itself. A driver's table may end with the calls of its version.
std::optional<vendor::OpenCl> callsOf(cl_platform_id platform, const DriverLibrary& library) {
  const cl_icd_dispatch* table = library.dispatchOf(platform);
  if (vendor::askText(table->clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR) == "CLARIFY") return std::nullopt;
  const std::string version = vendor::askText(table->clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
  const unsigned number = rules::parseVersion(version).value_or(0);
  if (number < 120) throw std::runtime_error(format("it has '{}', and Clarify needs OpenCL 1.2", version));
  vendor::OpenCl cl{{}, library.path()};
  const size_t last = number < 200   ? offsetof(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform)
                      : number < 210 ? offsetof(cl_icd_dispatch, clSetKernelExecInfo)
                      : number < 220 ? offsetof(cl_icd_dispatch, clGetKernelSubGroupInfo)
                                     : offsetof(cl_icd_dispatch, clSetProgramSpecializationConstant);
  std::memcpy(static_cast<cl_icd_dispatch*>(&cl), table, last + sizeof(void*));
  // Before OpenCL 2.1, extensions have these two.
  const auto addByName = [&]<class Function>(Function& entry, const char* name) {
    const auto find = cl.clGetExtensionFunctionAddressForPlatform;
    if (!entry && find) entry = reinterpret_cast<Function>(find(platform, name));
  };
  addByName(cl.clGetKernelSubGroupInfo, "clGetKernelSubGroupInfoKHR");
  addByName(cl.clCreateProgramWithIL, "clCreateProgramWithILKHR");
  return cl;
}

void addDevicesOf(const fs::path& file, cl_device_type type, std::vector<FoundDevice>& devices) {
  const DriverLibrary library(libraryNamedBy(file));
  const std::vector<cl_platform_id> platforms = library.platforms();
  // A driver whose hardware is absent is normal among the installed ones.
  const bool isAskedFor = type == CL_DEVICE_TYPE_ALL;
  if (platforms.empty() && isAskedFor) throw std::runtime_error("the driver has no platform");
  for (cl_platform_id platform : platforms) {
    const std::optional<vendor::OpenCl> cl = callsOf(platform, library);
    if (!cl) continue;
    const auto ids = vendor::enumerate<cl_device_id>(cl->clGetDeviceIDs, platform, type);
    if (ids.empty() && isAskedFor) throw std::runtime_error("the driver finds no device");
    const auto extensions = ExtensionCalls::from([&](const char* name) {
      const auto find = cl->clGetExtensionFunctionAddressForPlatform;
      return find && !ids.empty() ? find(platform, name) : nullptr;
    });
    for (cl_device_id id : ids) {
      if (std::ranges::count(devices, id, &FoundDevice::id) == 0) devices.push_back({*cl, platform, id, extensions});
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
