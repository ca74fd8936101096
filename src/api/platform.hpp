#pragma once

#include "runtime/device.hpp"

namespace clarify::api {

inline constexpr std::string_view kPlatformVersion = "OpenCL 3.0 Clarify " CLARIFY_VERSION;

class Platform final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Platform;

  Platform() : Object(kKind) {}
  static const Platform& instance();
  /// Refuses a handle that is neither the platform nor null.
  static void check(const void* handle, const char* parameter = "platform");

  /// Refuses a type that no device has. The devices are only looked for at the first call.
  static DeviceList devicesOfType(cl_device_type type);
};

}  // namespace clarify::api
