#include "devices/cpu/kernel_run.hpp"

#include <thread>

#include "devices/cpu/bound_launch.hpp"
#include "host/scratch.hpp"
#include "support/range_claims.hpp"

namespace clarify::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using Duration = LaunchCost::Duration;

/// About five microseconds of instructions. Handing a launch to a worker and sharing it take as long.
constexpr uint64_t kBriefWork = 25000;
/// Claiming fewer groups than take this long would cost more than it evens out.
constexpr Duration kShortestRun = std::chrono::microseconds(3);
/// A launch that has fewer threads than it could calls the others once it has taken this much longer than expected.
constexpr Duration kOverrun = std::chrono::microseconds(20);

/// One launch on as many threads as it is expected to repay.
class SharedRun {
 public:
  SharedRun(const BoundLaunch& launch, LaunchCost& cost, Executor& pool)
      : launch_(launch),
        cost_(cost),
        pool_(pool),
        items_(volumeOf(launch.block().globalSize)),
        mostThreads_(std::min<uint64_t>(pool.size(), launch.groups())),
        threads_(needs().mayAwaitGroups ? mostThreads_ : cost.threadsFor(items_, mostThreads_)),
        claims_(launch.groups(), threads_, needs().mayAwaitGroups ? 1 : threads_, shortestRun()) {}

  /// False if no thread could get the memory for a group.
  bool run(Clock::time_point start) {
    // Only code with loops can take much longer than it did before.
    if (threads_ < mostThreads_ && needs().workBound == 0)
      deadline_ = start + std::chrono::duration_cast<Clock::duration>(cost_.expect(items_) + kOverrun);
    pool_.runShared(threads_ - 1, [this](unsigned seat) { runGroups(seat); });
    if (deadline_ && !claims_.areAllTaken()) {
      deadline_.reset();
      claims_.spreadOver(mostThreads_);
      pool_.runShared(mostThreads_ - 1, [this](unsigned seat) { runGroups(seat); });
    }
    return claims_.areAllTaken();
  }

  void recordTime(Duration time) { cost_.trials().record(items_, threads_, mostThreads_, time); }

 private:
  const CodeReply& needs() const { return launch_.code().needs(); }

  uint64_t shortestRun() const {
    const Duration expected = cost_.expect(items_);
    if (needs().mayAwaitGroups || expected == Duration()) return 1;
    const auto groups = static_cast<float>(launch_.groups());
    return static_cast<uint64_t>(std::clamp(groups * (kShortestRun / expected), 1.0F, std::max(groups / 2, 1.0F)));
  }

  void runGroups(unsigned seat) {
    std::optional<host::Scratch> scratch;
    try {
      scratch.emplace(launch_.scratchBytes(), seat);
    } catch (const std::bad_alloc&) {
      return;  // The threads that did get memory run all the groups.
    }
    const host::FloatingPointMode mode(launch_.executable().mayFlushDenormals());
    const bool isTimed = std::this_thread::get_id() == leader_;
    const Clock::time_point start = isTimed ? Clock::now() : Clock::time_point();
    RangeClaims::Taker taker(claims_, seat);
    uint64_t done = 0;
    while (!deadline_ || done == 0 || Clock::now() < *deadline_) {
      const RangeClaims::Run groups = taker.next(deadline_ ? 1 + 8 * done : UINT64_MAX);
      if (groups.size() == 0) break;
      launch_.runGroups(launch_.block(), scratch->data(), groups.begin, groups.end);
      done += groups.size();
    }
    if (isTimed && done != 0) cost_.record(Clock::now() - start, divideRoundingUp(items_, launch_.groups()) * done);
  }

  const BoundLaunch& launch_;
  LaunchCost& cost_;
  Executor& pool_;
  uint64_t items_;
  unsigned mostThreads_;
  unsigned threads_;
  std::thread::id leader_ = std::this_thread::get_id();
  std::optional<Clock::time_point> deadline_;
  RangeClaims claims_;
};

class KernelRun final : public PreparedLaunch {
 public:
  KernelRun(const Launch& launch, const DeviceFacts& device, host::WorkerPool& pool)
      : launch_(launch),
        device_(device),
        pool_(pool),
        shape_(chooseGroupShape(launch, device, pool.size())),
        choice_(chooseCode()),
        bound_(launch, shape_, choice_) {}

  bool isBrief() const override {
    const uint64_t bound = bound_.code().needs().workBound;
    return bound != 0 && saturatingMultiply(bound * bound_.vectorsPerGroup(), bound_.groups()) <= kBriefWork;
  }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    const Clock::time_point start = choice_.timeSpent ? Clock::now() : Clock::time_point();
    isBrief() ? runAlone() : runShared();
    if (choice_.timeSpent) *choice_.timeSpent += std::chrono::nanoseconds(Clock::now() - start).count();
    return nullptr;
  }

 private:
  CpuExecutable& executable() const { return static_cast<CpuExecutable&>(*launch_.executable); }

  CpuExecutable::Choice chooseCode() const {
    return executable().codeFor(launch_.kernel,
                                variantFor(executable().module(), launch_, device_, shape_, {.kind = CodeKind::Fast}),
                                [this](const KernelInfo& other) {
                                  return guessVariant(executable().module(), other, launch_, device_, pool_.size());
                                });
  }

  /// Brief code prints nothing, since it makes no such calls.
  void runAlone() const {
    const host::Scratch scratch(bound_.scratchBytes());
    const host::FloatingPointMode mode(executable().mayFlushDenormals());
    bound_.runGroups(bound_.block(), scratch.data(), 0, bound_.groups());
  }

  void runShared() const {
    const toolchain::KernelCode& code = choice_.contest->enter();
    std::optional<BoundLaunch> other;
    if (&code != &bound_.code()) other.emplace(launch_, shape_, code);
    const BoundLaunch& bound = other ? *other : bound_;
    const Clock::time_point start = Clock::now();
    SharedRun shared(bound, *choice_.cost, pool_);
    if (!shared.run(start))
      rules::noMemoryForGroup(launch_.kernel, volumeOf(bound.block().groupSize), bound.scratchBytes()).raise();
    const Clock::duration time = Clock::now() - start;
    shared.recordTime(time);
    choice_.contest->record(code, time, volumeOf(launch_.range.global));
    bound.flushOutput();
    if (const auto failure = bound.printer().failedAssertion(launch_.kernel.name)) failure->raise();
  }

  const Launch& launch_;
  const DeviceFacts& device_;
  host::WorkerPool& pool_;
  GroupShape shape_;
  CpuExecutable::Choice choice_;
  BoundLaunch bound_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepareKernelRun(const Launch& launch, const DeviceFacts& device,
                                                 host::WorkerPool& pool) {
  return std::make_unique<KernelRun>(launch, device, pool);
}

}  // namespace clarify::cpu
