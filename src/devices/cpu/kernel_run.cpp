#include "devices/cpu/kernel_run.hpp"

#include "devices/cpu/bound_launch.hpp"
#include "devices/cpu/group_shape.hpp"
#include "devices/cpu/scratch.hpp"
#include "support/arithmetic.hpp"

namespace clarify::cpu {
namespace {

/// About two microseconds of instructions.
constexpr uint64_t kBriefWork = 10000;

class KernelRun {
 public:
  KernelRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device, WorkerPool& pool)
      : executable_(std::move(executable)),
        kernel_(launch.kernel),
        pool_(pool),
        workers_(pool.size()),
        launch_(*executable_, launch, chooseGroupShape(launch, device, workers_), CodeKind::Fast),
        arguments_(std::move(launch.arguments)) {}

  bool isBrief() const {
    const uint64_t bound = launch_.choice().code->needs().workBound;
    return bound != 0 && saturatingMultiply(bound * launch_.vectorsPerGroup(), launch_.groups()) <= kBriefWork;
  }

  void run() {
    using Clock = std::chrono::steady_clock;
    const auto start = launch_.choice().timeSpent ? Clock::now() : Clock::time_point();
    pool_.runShared(isBrief() ? 0 : std::min<uint64_t>(workers_, launch_.groups()) - 1, [this] { runGroups(); });
    if (nextGroup_ != launch_.groups()) rules::noMemoryForGroup(kernel_, launch_.scratchBytes()).raise();
    if (launch_.choice().timeSpent)
      *launch_.choice().timeSpent += std::chrono::nanoseconds(Clock::now() - start).count();
    launch_.flushOutput();
  }

 private:
  /// Shares shrink towards the end, so that the threads finish together without meeting often.
  std::pair<uint64_t, uint64_t> claimGroups() {
    uint64_t first = nextGroup_.load(std::memory_order_relaxed);
    uint64_t end = 0;
    do {
      end = first + divideRoundingUp(launch_.groups() - first, uint64_t{4} * workers_);
    } while (first != end && !nextGroup_.compare_exchange_weak(first, end, std::memory_order_relaxed));
    return {first, end};
  }

  void runGroups() {
    std::optional<Scratch> scratch;
    try {
      scratch.emplace(launch_.scratchBytes());
    } catch (const std::bad_alloc&) {
      return;  // The threads that did get memory run all the groups.
    }
    const FloatingPointMode mode(executable_->mayFlushDenormals());
    while (true) {
      const auto [first, end] = claimGroups();
      if (first == end) return;
      launch_.runGroups(scratch->data(), first, end);
    }
  }

  std::shared_ptr<CpuExecutable> executable_;
  const KernelInfo& kernel_;
  WorkerPool& pool_;
  unsigned workers_;
  BoundLaunch launch_;
  std::vector<Argument> arguments_;  ///< Keeps the memory objects alive.
  std::atomic<uint64_t> nextGroup_ = 0;
};

}  // namespace

Work prepareKernelRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device,
                      WorkerPool& pool) {
  auto run = std::make_shared<KernelRun>(std::move(executable), std::move(launch), device, pool);
  const bool isBrief = run->isBrief();
  return {[run = std::move(run)] { run->run(); }, isBrief};
}

}  // namespace clarify::cpu
