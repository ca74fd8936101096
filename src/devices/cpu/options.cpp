#include "devices/cpu/options.hpp"

#include "devices/cpu/facts.hpp"
#include "host/cpu_quota.hpp"
#include "observers/checker/host_checker.hpp"
#include "runtime/launch_choice.hpp"
#include "support/settings.hpp"

namespace clarify::cpu {

void Options::enableChecks(std::shared_ptr<checker::HostChecker> hostChecker) {
  checker = hostChecker;
  device.observers.push_back(std::move(hostChecker));
}

Options optionsFrom(const Settings& settings) {
  constexpr unsigned kMostBackgroundCompilers = 3;
  const unsigned cores = host::ownCoreCount();
  const unsigned threads = std::min(cores, settings.threads != 0 ? settings.threads : host::cpuQuota().value_or(cores));
  Options options{.device = {.repairs = settings.repairs},
                  .hostFacts = describeHost(threads, settings.cpu),
                  .cores = host::allowedCores(),
                  .threads = threads,
                  .toolchain = std::make_shared<const toolchain::Toolchain>(toolchain::Options{
                      // Code that comes from the cache would not be dumped.
                      .cacheFolder = settings.dumpsCode ? std::filesystem::path() : settings.cacheFolder,
                      .cacheBytes = settings.cacheBytes,
                      .cpu = settings.cpu,
                      .lanes = settings.lanes,
                      .packsVectors = settings.packsVectors,
                      .debugFolder = settings.debugFolder,
                      .backgroundCompilers = std::clamp(threads - 1, 1U, kMostBackgroundCompilers),
                      .forcedRival = settings.forcedRival}),
                  .printsRemarks = settings.printsRemarks,
                  .keepsSourceLines = settings.keepsSourceLines,
                  .triesRivals = settings.triesRivals && settings.forcedRival == 0 && !settings.dumpsCode,
                  .compilesAhead = threads > 1 && !settings.dumpsCode,
                  .checks = settings.chosenChecks};
  if (settings.checks) options.enableChecks(std::make_shared<checker::HostChecker>(settings.chosenChecks));
  if (settings.checks) options.device.sourceChecks = settings.chosenChecks;
  if (settings.checks && (settings.usesGpus || !settings.drivers.empty()))
    options.device.turns = std::make_shared<std::recursive_mutex>();
  CheckSet bounds;
  bounds.add(Check::Bounds);
  // A capture needs the inputs of a launch with a finding, and guarded code has overwritten those.
  options.needsOnlyBounds = settings.chosenChecks == bounds && settings.captureFolder.empty();
  if (!settings.debugFolder.empty()) {
    options.debugger = debug::Options{settings.debugFolder, settings.debugItem};
    options.debuggerChoice =
        std::make_shared<LaunchChoice>(split(settings.debugKernel, ','), settings.debugLaunch, settings.chosenFlagFile);
  }
  if (settings.checks && !options.debugger && (!settings.chosenKernels.empty() || settings.chosenLaunch != 0))
    options.choice =
        std::make_shared<LaunchChoice>(settings.chosenKernels, settings.chosenLaunch, settings.chosenFlagFile);
  return options;
}

}  // namespace clarify::cpu
