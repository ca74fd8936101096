#include "devices/bridge/launch_checker.hpp"

#include <unistd.h>

#include <utility>

#include "devices/bridge/twin_run.hpp"
#include "runtime/launch_choice.hpp"
#include "support/file.hpp"

namespace clarify::bridge {
namespace {

BridgedExecutable& executableOf(const Launch& launch) { return static_cast<BridgedExecutable&>(*launch.executable); }
KernelChecks& checksOf(const Launch& launch) { return executableOf(launch).checksOf(launch.kernel); }

Report notChecked(const Launch& launch, std::string_view device, std::string_view obstacle) {
  return {.rule = Rule::LaunchNotChecked,
          .message = format("kernel '{}' runs on {} without checks, since {}", launch.kernel.name, device, obstacle),
          .kernel = launch.kernel.name,
          .helps = {"unless it needs system SVM or this vendor's own code, check it on the CPU device by leaving out "
                    "--gpus and --driver; 'clarify profile' writes this device's limits for --as"},
          .cause = std::string(obstacle)};
}

}  // namespace

class LaunchChecker::CheckedLaunch final : public BridgedLaunch {
 public:
  /// Without guards, or if the driver refuses them, a chosen launch runs on both devices.
  CheckedLaunch(const Launch& launch, LaunchChecker& checker, GuardedKernel* guards, bool isChosen, bool isDoubtful)
      : BridgedLaunch(launch), checker_(checker), guards_(guards), isChosen_(isChosen), isDoubtful_(isDoubtful) {}

  bool send(const BridgedExecutable::Sender& sender) override {
    // When this launch was enqueued, the earlier ones may not have run yet.
    if (checksOf(launch()).isUnsafe(launch())) {
      isChosen_ = true;
      guards_ = nullptr;
    }
    if (guards_) {
      serial_ = guards_->nextSerial();
      if (sender(guards_->prepare(launch(), serial_)) == CL_SUCCESS) return true;
      guards_ = nullptr;
    }
    return !isChosen_ && BridgedLaunch::send(sender);
  }

  bool movesItsData() const override { return isChosen_; }
  bool mayBeRefused() const override { return isDoubtful_; }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    if (!isChosen_) return BridgedLaunch::run();
    KernelChecks& checks = checksOf(launch());
    checker_.awaitQueues();
    if (isDoubtful_) checks.noteAccepted(launch(), false);
    // With a check left out, a mistake that it would have found may be the cause of a difference.
    const bool hasAllChecks =
        std::ranges::all_of(std::array{Check::Bounds, Check::Races, Check::Uninitialised, Check::Numbers},
                            [&](Check check) { return checker_.options_.checks.has(check); });
    TwinOutcome outcome = runOnBoth(launch(), hasAllChecks && !checks.hasMistake);
    if (isDoubtful_) checks.noteAccepted(launch(), true);
    if (outcome.hasMistake) checks.hasMistake = true;
    if (outcome.isUnsafe) checks.noteUnsafe(launch());
    findings_ = std::move(outcome.findings);
    if (!outcome.obstacle.empty() && checks.isNews(outcome.obstacle))
      findings_.push_back(notChecked(launch(), checker_.device_.name, outcome.obstacle));
    return outcome.record;
  }

  Reports takeFindings() override {
    try {
      return guards_ ? guards_->takeFindings(launch(), serial_) : std::move(findings_);
    } catch (const Refusal& refusal) {
      return {refusal.report()};
    }
  }

 private:
  LaunchChecker& checker_;
  GuardedKernel* guards_;
  bool isChosen_;
  bool isDoubtful_;
  uint64_t serial_ = 0;
  Reports findings_;
};

bool LaunchChecker::isDoubtful(const Launch& launch) const {
  size_t constants = 0;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const std::shared_ptr<Memory>& memory = launch.arguments[i].memory;
    if (!memory || launch.kernel.parameters[i].kind != ParameterKind::ConstantPointer) continue;
    if (++constants > device_.constantArguments || memory->facts().size > device_.constantBuffer) return true;
  }
  return volumeOf(launch.range.local.value_or(Size3{})) > executableOf(launch).reportedLimit(launch.kernel);
}

GuardedKernel* LaunchChecker::guardsFor(const Launch& launch) {
  Session& session = executableOf(launch).session();
  const uint32_t capability = computeCapability_.get([&] { return computeCapabilityForGuards(session); });
  if (capability == 0 || !options_.checks.has(Check::Bounds) || launch.refusal) return nullptr;
  KernelChecks& checks = checksOf(launch);
  const auto& [kernel, lack] = checks.guardsFor(launch, session, *options_.toolchain, capability);
  const std::string_view obstacle = kernel ? kernel->obstacleTo(launch) : lack;
  if (options_.printsRemarks) {
    const std::string remark =
        format("remark: '{}' has {}bounds checks on the GPU{}{}\n", printable(launch.kernel.name),
               obstacle.empty() ? "" : "no ", obstacle.empty() ? "" : ", since ", printable(obstacle));
    if (checks.isNews(remark)) writeAll(STDERR_FILENO, remark);
  }
  return obstacle.empty() ? kernel.get() : nullptr;
}

std::unique_ptr<BridgedLaunch> LaunchChecker::prepare(const Launch& launch) {
  if (options_.choice && !options_.choice->takes(launch.kernel.name)) return std::make_unique<BridgedLaunch>(launch);
  KernelChecks& checks = checksOf(launch);
  const bool isChosen = options_.choice || checks.isAmongFirst(launch);
  // Guarded code must not run where the driver would refuse the kernel itself, so that is tried first.
  const std::optional<bool> isAccepted = isDoubtful(launch) ? checks.isAccepted(launch) : true;
  if (isAccepted == false) return std::make_unique<BridgedLaunch>(launch);
  const bool needsCpu = !isAccepted || (isChosen && !options_.needsOnlyBounds);
  return std::make_unique<CheckedLaunch>(launch, *this, needsCpu ? nullptr : guardsFor(launch), isChosen || !isAccepted,
                                         !isAccepted);
}

void LaunchChecker::addQueue(const std::shared_ptr<DriverQueue>& queue) {
  const std::lock_guard lock(mutex_);
  std::erase_if(queues_, std::mem_fn(&std::weak_ptr<DriverQueue>::expired));
  queues_.push_back(queue);
}

void LaunchChecker::awaitQueues() {
  std::unique_lock lock(mutex_);
  const std::vector<std::weak_ptr<DriverQueue>> queues = queues_;
  lock.unlock();
  for (const std::weak_ptr<DriverQueue>& known : queues) {
    if (const std::shared_ptr<DriverQueue> queue = known.lock()) queue->awaitDriver();
  }
}

}  // namespace clarify::bridge
