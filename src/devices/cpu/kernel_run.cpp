#include "devices/cpu/kernel_run.hpp"

#include "devices/cpu/bound_launch.hpp"
#include "devices/cpu/group_claims.hpp"
#include "devices/cpu/group_shape.hpp"
#include "host/scratch.hpp"
#include "support/arithmetic.hpp"

namespace clarify::cpu {
namespace {

/// About two microseconds of instructions.
constexpr uint64_t kBriefWork = 10000;

class KernelRun final : public PreparedLaunch {
 public:
  KernelRun(const Launch& launch, const DeviceFacts& device, host::WorkerPool& pool)
      : kernel_(launch.kernel),
        pool_(pool),
        workers_(pool.size()),
        launch_(launch, device, chooseGroupShape(launch, device, workers_), {.kind = CodeKind::Fast}),
        claims_(launch_.groups(), workers_) {}

  bool isBrief() const override {
    const uint64_t bound = launch_.choice().code->needs().workBound;
    return bound != 0 && saturatingMultiply(bound * launch_.vectorsPerGroup(), launch_.groups()) <= kBriefWork;
  }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    using Clock = std::chrono::steady_clock;
    const auto start = launch_.choice().timeSpent ? Clock::now() : Clock::time_point();
    pool_.runShared(isBrief() ? 0 : std::min<uint64_t>(workers_, launch_.groups()) - 1, [this] { runGroups(); });
    if (!claims_.areAllTaken())
      rules::noMemoryForGroup(kernel_, volumeOf(launch_.block().groupSize), launch_.scratchBytes()).raise();
    if (launch_.choice().timeSpent)
      *launch_.choice().timeSpent += std::chrono::nanoseconds(Clock::now() - start).count();
    launch_.flushOutput();
    return nullptr;
  }

 private:
  void runGroups() {
    std::optional<host::Scratch> scratch;
    try {
      scratch.emplace(launch_.scratchBytes());
    } catch (const std::bad_alloc&) {
      return;  // The threads that did get memory run all the groups.
    }
    const FloatingPointMode mode(launch_.executable().mayFlushDenormals());
    for (Range groups = claims_.next(); groups.size() != 0; groups = claims_.next())
      launch_.runGroups(launch_.block(), scratch->data(), groups.begin, groups.end);
  }

  const KernelInfo& kernel_;
  host::WorkerPool& pool_;
  unsigned workers_;
  BoundLaunch launch_;
  GroupClaims claims_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepareKernelRun(const Launch& launch, const DeviceFacts& device,
                                                 host::WorkerPool& pool) {
  return std::make_unique<KernelRun>(launch, device, pool);
}

}  // namespace clarify::cpu
