#pragma once

#include "devices/vendor/health.hpp"
#include "devices/vendor/queries.hpp"
#include "rules/extension_calls.hpp"

namespace clarify::replay {

/// The device that replays, with a context and a queue. A replay is an ordinary application of OpenCL, so it runs on
/// any driver and under any of Clarify's tools.
struct Target {
  Target(const vendor::OpenCl& cl, cl_device_id device);

  /// For a call whose last parameter takes its code.
  template <class Handle, class... Parameters, class... Arguments>
  static vendor::Owned<Handle> create(std::string_view name, Handle (*call)(Parameters...), cl_int (*release)(Handle),
                                      Arguments... arguments) {
    cl_int code = CL_INVALID_OPERATION;
    vendor::Owned<Handle> handle(call ? call(arguments..., &code) : nullptr, release);
    vendor::checkCall(name, code);
    return handle;
  }

  const vendor::OpenCl& cl;
  cl_device_id device;
  cl_platform_id platform;
  bool isClarify;
  DeviceFacts facts;
  ExtensionCalls extensions;
  vendor::Owned<cl_context> context;
  vendor::Owned<cl_command_queue> queue;
};

}  // namespace clarify::replay
