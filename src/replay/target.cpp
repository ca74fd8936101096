#include "replay/target.hpp"

#include <CL/cl_ext.h>

#include "report/names.hpp"
#include "support/text.hpp"

namespace clarify::replay {

Target::Target(const vendor::OpenCl& cl, cl_device_id device)
    : cl(cl),
      device(device),
      platform(vendor::ask<cl_platform_id>(cl.clGetDeviceInfo, device, CL_DEVICE_PLATFORM)),
      isClarify(vendor::askText(cl.clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR) == "CLARIFY"),
      facts(vendor::describeDevice(cl, device)),
      context(
          create("clCreateContext", cl.clCreateContext, cl.clReleaseContext, nullptr, 1, &device, nullptr, nullptr)),
      queue(create("clCreateCommandQueue", cl.clCreateCommandQueue, cl.clReleaseCommandQueue, context.get(), device,
                   CL_QUEUE_PROFILING_ENABLE)) {
  if (!facts.has(kUsmExtension)) return;
  extensions = ExtensionCalls::from([&](const char* name) {
    return std::string_view(name).ends_with("INTEL") ? cl.clGetExtensionFunctionAddressForPlatform(platform, name)
                                                     : nullptr;
  });
}

}  // namespace clarify::replay
