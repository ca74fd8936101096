// Entry points of OpenCL 3.1, which Clarify has no rules for. A program that was linked against a newer loader cannot
// start unless this library exports them, so they are passed on unjudged.

#include <dlfcn.h>

#include "explain/stand_ins.hpp"

namespace clarify::explain {
namespace {

void* findInLoader(const char* name) {
  void* loader = dlopen(real().path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return loader ? dlsym(loader, name) : nullptr;
}

void* findInDriver(cl_command_queue queue, const char* name) {
  auto* device = vendor::ask<cl_device_id>(real().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  auto* platform = vendor::ask<cl_platform_id>(real().clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const auto lookUp = real().clGetExtensionFunctionAddressForPlatform;
  return platform && lookUp ? lookUp(platform, name) : nullptr;
}

}  // namespace
}  // namespace clarify::explain

extern "C" __attribute__((visibility("default"))) cl_int clGetKernelSuggestedLocalWorkSize(
    cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim, const size_t* global_work_offset,
    const size_t* global_work_size, size_t* suggested_local_work_size) {
  using namespace clarify::explain;
  static void* const kInLoader = findInLoader("clGetKernelSuggestedLocalWorkSize");
  // The system's loader may be older than the one that the program brought. Every driver of OpenCL 3.1 also has the
  // call as an extension function.
  void* function = kInLoader ? kInLoader : findInDriver(command_queue, "clGetKernelSuggestedLocalWorkSizeKHR");
  if (!function) return command_queue ? CL_INVALID_OPERATION : CL_INVALID_COMMAND_QUEUE;
  return reinterpret_cast<decltype(&clGetKernelSuggestedLocalWorkSize)>(function)(
      command_queue, kernel, work_dim, global_work_offset, global_work_size, suggested_local_work_size);
}
