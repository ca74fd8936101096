#include <unistd.h>

#include "api/layer_info.hpp"
#include "api/platform.hpp"
#include "api/watcher.hpp"
#include "devices/bridge/bridged_device.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/profile/profile_device.hpp"
#include "observers/capture/capture_observer.hpp"
#include "observers/timeline/timeline.hpp"
#include "report/publish.hpp"
#include "support/activity.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace clarify::api {
namespace {

/// The child of a fork does not speak for the commands that it inherited.
struct ObserversOfProcess {
  pid_t owner = getpid();
  Observers observers;
};

std::atomic<const ObserversOfProcess*> observersAtExit;

/// This runs after the program's exit handlers and destructors, which may still wait for commands.
[[gnu::destructor]] void tellObserversOfExit() {
  const ObserversOfProcess* kept = observersAtExit;
  if (!kept || kept->owner != getpid()) return;
  for (const std::shared_ptr<Observer>& observer : kept->observers) {
    for (const Report& report : observer->processEnding()) publish(report);
  }
}

std::shared_ptr<Observer> createCaptureObserver(const Settings& chosen, const DeviceFacts& host) {
  CallSite::alwaysCapture();
  return std::make_shared<capture::CaptureObserver>(
      chosen, [hostName = host.name](const DeviceFacts& device, capture::Description& description) {
        description.profile = profile::toToml({.device = device, .hasImages = !device.images.formats.empty()});
        description.isPlainCpu = !device.isBridged && device.name == hostName;
      });
}

}  // namespace

/// The settings are read here, and reach the devices as their options.
DeviceList findDevices() {
  const Settings& chosen = settings();
  Activity::watchForks();
  for (const std::string& file : chosen.reachedFlagFiles) raiseFlagFile(file, "1");
  if (!api::hasWatcher()) publishSettingProblems(chosen);
  if (chosen.checks) CallSite::alwaysCapture();
  cpu::Options options = cpu::optionsFrom(chosen);
  // `explain` keeps a timeline of its own, and each call would be in both.
  if (!chosen.timelineFolder.empty() && !api::isWatchedByExplain()) options.device.timekeeper = timeline::start(chosen);
  if (!chosen.captureFolder.empty())
    options.device.observers.push_back(createCaptureObserver(chosen, options.hostFacts));
  DeviceList devices =
      bridge::createDevices({.forGpus = chosen.usesGpus ? chosen.installedDrivers : std::vector<std::string>(),
                             .forAllDevices = chosen.drivers,
                             .areHidden = !chosen.recordFolder.empty()},
                            options);
  if (chosen.profiles.empty()) devices.push_back(std::make_shared<cpu::CpuDevice>(options));
  static const Immortal<ObserversOfProcess> observers;
  observers->observers = options.device.observers;
  observersAtExit = &*observers;
  try {
    for (const std::string& name : chosen.profiles)
      devices.push_back(profile::createDevice(profile::load(name), options));
    return devices;
  } catch (const std::runtime_error& error) {
    publish({.rule = Rule::BadProfile,
             .message = error.what(),
             .notes = {"the platform has no device, since a run without the profile's limits would mislead"}});
    return {};
  }
}

}  // namespace clarify::api
