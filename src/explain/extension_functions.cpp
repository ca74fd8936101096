// The entry points that the dispatch table of OpenCL 3.0 lacks.

#include "explain/extension_functions.hpp"

#include <dlfcn.h>

#include "explain/watch.hpp"

namespace clarify::explain {
namespace {

/// Each driver has its own function of a name, and a C function pointer has no room to say which is meant. So there is
/// a watcher for each of the first few.
template <auto kCall, api::CallName kName, class Function = std::remove_cvref_t<decltype(ExtensionCalls().*kCall)>>
class Watchers;

template <auto kCall, api::CallName kName, class Result, class... Parameters>
class Watchers<kCall, kName, Result (*)(Parameters...)> {
 public:
  /// Null if there is none left.
  static void* find(void* address) {
    if (!api::validatorOf<kCall>) return nullptr;
    const auto function = reinterpret_cast<Function>(address);
    const auto watchers = []<size_t... kSlots>(std::index_sequence<kSlots...>) {
      return std::array<Function, kDrivers>{enter<kSlots>...};
    }(std::make_index_sequence<kDrivers>());
    for (size_t slot = 0; slot < kDrivers; ++slot) {
      Function known = nullptr;
      if (functions_[slot].compare_exchange_strong(known, function) || known == function)
        return reinterpret_cast<void*>(watchers[slot]);
    }
    return nullptr;
  }

 private:
  using Function = Result (*)(Parameters...);
  static constexpr size_t kDrivers = 8;

  template <size_t kSlot>
  static Result enter(Parameters... arguments) {
    return Watch<kCall, kName, Function>(functions_[kSlot]).call(arguments...);
  }

  static inline std::array<std::atomic<Function>, kDrivers> functions_;
};

/// Before revision 0.9.5 the calls of command buffers had other parameters. Not every driver reports the revision, but
/// the next one added this query.
bool hasEarlierCommandBuffers(cl_platform_id platform) {
  const auto devices = platform ? vendor::enumerate<cl_device_id>(real().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)
                                : vendor::allDevices(real());
  return std::ranges::any_of(devices, [](cl_device_id device) {
    const auto answers = [&](cl_device_info query) {
      return !vendor::askList<char>(real().clGetDeviceInfo, device, query).empty();
    };
    return answers(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR) &&
           !answers(CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR);
  });
}

void* findWatcher(cl_platform_id platform, std::string_view wanted, void* function) {
  struct Entry {
    std::string_view name;
    std::string_view extension;
    void* (*find)(void*);
  };
  constexpr std::array kEntries = {
#define CLARIFY_EXTENSION_CALL(name, extension, ...) \
  Entry{#name, extension, Watchers<&ExtensionCalls::name, #name>::find},
#include "rules/extension_calls.inc"
#undef CLARIFY_EXTENSION_CALL
  };
  const auto* entry = std::ranges::find(kEntries, wanted, &Entry::name);
  if (entry == kEntries.end()) return nullptr;
  if (entry->extension == kCommandBufferExtension && hasEarlierCommandBuffers(platform)) return nullptr;
  return entry->find(function);
}

void* findInLoader(const char* name) {
  void* loader = dlopen(real().path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return loader ? dlsym(loader, name) : nullptr;
}

/// The system's loader may be older than the one that the program brought. Every driver of OpenCL 3.1 also has the call
/// as an extension function.
cl_int suggestWithoutLoader(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                            const size_t* global, size_t* local) {
  auto* device = vendor::ask<cl_device_id>(real().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  auto* platform = vendor::ask<cl_platform_id>(real().clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const auto lookUp = real().clGetExtensionFunctionAddressForPlatform;
  void* function = platform && lookUp ? lookUp(platform, "clGetKernelSuggestedLocalWorkSizeKHR") : nullptr;
  if (!function) return queue ? CL_INVALID_OPERATION : CL_INVALID_COMMAND_QUEUE;
  return reinterpret_cast<DispatchTable::EntryOf31>(function)(queue, kernel, dimensions, offset, global, local);
}

}  // namespace

void* watchExtensionFunction(cl_platform_id platform, std::string_view name, void* function) {
  noteSetterLookUp(name);
  if (void* watcher = findWatcher(platform, name, function)) return watcher;
  noteExtensionFunction(name);
  return function;
}

}  // namespace clarify::explain

extern "C" __attribute__((visibility("default"))) cl_int clGetKernelSuggestedLocalWorkSize(
    cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim, const size_t* global_work_offset,
    const size_t* global_work_size, size_t* suggested_local_work_size) {
  using namespace clarify;
  using Function = DispatchTable::EntryOf31;
  static const auto kInLoader = reinterpret_cast<Function>(explain::findInLoader("clGetKernelSuggestedLocalWorkSize"));
  return explain::Watch<&ExtensionCalls::clGetKernelSuggestedLocalWorkSize, "clGetKernelSuggestedLocalWorkSize",
                        Function>(kInLoader ? kInLoader : explain::suggestWithoutLoader)
      .call(command_queue, kernel, work_dim, global_work_offset, global_work_size, suggested_local_work_size);
}
