#include "devices/bridge/bridged_device.hpp"

#include "devices/bridge/bridged_stream.hpp"
#include "devices/bridge/launch_checker.hpp"
#include "devices/bridge/offer.hpp"
#include "devices/bridge/svm.hpp"
#include "report/publish.hpp"
#include "rules/other_drivers.hpp"
#include "support/activity.hpp"

namespace clarify::bridge {
namespace {

class BridgedDevice final : public Device {
 public:
  BridgedDevice(Offer offer, bool speaksForPlatform, const cpu::Options& options)
      : Device(offer.facts(), options.device),
        offer_(std::move(offer)),
        speaksForPlatform_(speaksForPlatform),
        fallback_(offer_.factsOn(options.hostFacts), options),
        launchLimits_(facts()) {
    launchLimits_.constantBuffer = launchLimits_.maxAllocation;
    launchLimits_.constantArguments = launchLimits_.parameterBytes;
    if (options.checker) checker_.emplace(options, facts());
  }

  std::optional<std::string> ownAnswer(cl_device_info query) const override { return offer_.answer(query); }
  std::optional<std::string> ownPlatformAnswer(cl_platform_info query) const override {
    // Programs that are written for `run --gpus` find the platform by its name.
    if (query == CL_PLATFORM_NAME && !checker_) return std::nullopt;
    return speaksForPlatform_ ? offer_.platformAnswer(query) : std::nullopt;
  }
  std::optional<std::string> ownGroupAnswer(Executable& executable, const KernelInfo& kernel,
                                            cl_kernel_work_group_info query) override {
    return static_cast<BridgedExecutable&>(executable).askAboutGroups(kernel, query);
  }
  std::optional<std::vector<cl_image_format>> ownImageFormats(cl_mem_flags flags, cl_mem_object_type type) override {
    return offer_.imageFormats(flags, type);
  }

  /// Drivers accept more constant memory and larger groups than they report, so those two limits are left to the
  /// driver.
  const DeviceFacts& launchLimits() const override { return launchLimits_; }
  const DeviceFacts& repairLimits() const override { return fallback_.repairLimits(); }
  KernelLimit limitOf(Executable& executable, const KernelInfo& kernel) override {
    return {facts().maxGroupSize, static_cast<BridgedExecutable&>(executable).reportedLimit(kernel)};
  }

  std::optional<Size3> ownSubGroupAnswer(Executable& executable, const KernelInfo& kernel, cl_uint query,
                                         const Size3& given) override {
    return static_cast<BridgedExecutable&>(executable).askAboutSubGroups(kernel, query, given);
  }

  /// The driver decides whether the build succeeds. Clarify's compiler adds what the rules and the repairs need to
  /// know.
  BuildReply build(BuildRequest request) override {
    Module module{.kind = request.output, .units = request.units};
    for (const Module& input : request.inputs)
      module.units.insert(module.units.end(), input.units.begin(), input.units.end());
    const std::shared_ptr<Session> session = currentSession();
    const DriverBuild built = buildInDriver(*session, module.kind, module.units);
    if (!built.program) return {.log = built.log};
    const auto lacksCode = [](const Module& input) { return input.bitcode.empty(); };
    if (std::ranges::none_of(request.inputs, lacksCode))
      module = fallback_.device().build(std::move(request)).module.value_or(module);
    if (module.kind == ModuleKind::Executable) {
      adoptKernels(module, *session, built.program.get());
      module.vendorProgram = built.program;
    }
    return {.module = std::move(module), .log = built.log};
  }

  std::string toBinary(const Module& module) const override { return fallback_.device().toBinary(module); }
  Module fromBinary(std::string_view binary) override { return cpu::rebuildBinary(binary, *this); }
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) override {
    return std::make_shared<BridgedExecutable>(std::move(module), currentSession(), fallback_);
  }

  std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& launch) override {
    return checker_ ? checker_->prepare(launch) : std::make_unique<BridgedLaunch>(launch);
  }

  Size3 suggestGroupSize(const Launch& launch) override {
    return static_cast<BridgedExecutable&>(*launch.executable).suggestGroupSize(launch);
  }

  std::unique_ptr<DriverMemory> allocateInDriver(AllocationKind kind, size_t size, size_t alignment,
                                                 cl_bitfield flags) override {
    if (kind == AllocationKind::Svm) return allocateSvm(currentSession(), size, alignment, flags);
    return allocateUsm(currentSession(), kind, size, alignment, flags);
  }

  Executor& executor() override { return fallback_.device().executor(); }
  std::shared_ptr<Stream> openStream(bool isTimed, std::span<const cl_queue_properties> properties) override {
    const bool leavesTransfers = checker_ && checker_->checksTransfers();
    std::shared_ptr<DriverQueue> queue = bridge::openStream(currentSession(), isTimed, properties, leavesTransfers);
    if (checker_) checker_->addQueue(queue);
    return queue;
  }

 private:
  std::shared_ptr<Session> currentSession() {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Session> session = session_.lock();
    if (!session) session_ = session = std::make_shared<Session>(offer_.device(), facts().name);
    return session;
  }

  Offer offer_;
  bool speaksForPlatform_;
  cpu::Backend fallback_;
  DeviceFacts launchLimits_;
  std::optional<LaunchChecker> checker_;
  std::mutex mutex_;
  std::weak_ptr<Session> session_;
};

}  // namespace

DeviceList createDevices(const Places& places, const cpu::Options& options) {
  std::vector<FoundDevice> found;
  for (const std::string& place : places.forGpus) addDevicesAt(place, CL_DEVICE_TYPE_GPU, found);
  if (found.empty() && !places.forGpus.empty())
    publish(rules::driverUnavailable("--gpus", format("no driver in {} has a GPU", join(places.forGpus, " or "))));
  for (const std::string& place : places.forAllDevices) addDevicesAt(place, CL_DEVICE_TYPE_ALL, found);
  if (!found.empty()) Activity::forbidForks();
  const auto isOfFirstPlatform = [&](const FoundDevice& device) { return device.platform == found.front().platform; };
  const bool speakForPlatform = places.areHidden && std::ranges::all_of(found, isOfFirstPlatform);
  DeviceList devices;
  for (const FoundDevice& device : found) {
    try {
      if (devices.size() == Residency::kMostReplicas)
        throw std::runtime_error(format("Clarify joins at most {}", devices.size()));
      devices.push_back(std::make_shared<BridgedDevice>(Offer(device), speakForPlatform, options));
    } catch (const std::exception& error) {
      publish(rules::driverUnavailable(device.cl.path, error.what()));
    }
  }
  return devices;
}

}  // namespace clarify::bridge
