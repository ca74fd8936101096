#include "api/platform.hpp"
#include "devices/bridge/bridged_device.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/profile/profile_device.hpp"
#include "report/publish.hpp"
#include "support/activity.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"

namespace clarify::api {

DeviceList findDevices() {
  Activity::watchForks();
  for (const std::string& witness : settings().witnesses) raiseFlagFile(witness, "1");
  publishSettingProblems();
  DeviceList devices = bridge::createDevices();
  if (settings().profiles.empty()) devices.push_back(cpu::createDevice());
  try {
    for (const std::string& name : settings().profiles) devices.push_back(profile::createDevice(profile::load(name)));
    return devices;
  } catch (const std::runtime_error& error) {
    publish({.rule = Rule::BadProfile,
             .message = error.what(),
             .notes = {"the platform has no device, since a run without the profile's limits would mislead"}});
    return {};
  }
}

}  // namespace clarify::api
