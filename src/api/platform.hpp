#pragma once

#include "runtime/device.hpp"

namespace clarify::api {

/// For a version such as 120.
std::string versionText(unsigned version);
constexpr cl_version numericVersion(unsigned version) { return CL_MAKE_VERSION(version / 100, version / 10 % 10, 0); }

/// Makes the platform's devices. The driver and the explain library each define this function.
DeviceList findDevices();

class Platform final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Platform;

  Platform() : Object(kKind) {}
  static const Platform& instance();
  /// The one that its queries give, such as 120.
  static unsigned version();
  /// Refuses a handle that is neither the platform nor null.
  static void check(const void* handle, const char* parameter = "platform");

  /// Refuses a type that no device has. The devices are only looked for at the first call. `isTaken` is false if
  /// the application only counts them.
  static DeviceList devicesOfType(cl_device_type type, bool isTaken);
};

}  // namespace clarify::api
