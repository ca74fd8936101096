#include "devices/cpu/plan_contest.hpp"

#include <utility>

namespace clarify::cpu {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

/// How long launches must have run before the first rival is compiled.
constexpr nanoseconds kFirstWait = milliseconds(250);
/// Each further rival waits this many times as long as the last one took to compile.
constexpr int kWaitPerCompile = 5;
constexpr nanoseconds kPollInterval = milliseconds(10);
/// A shorter first launch is not timed, since it mostly waits for its code to reach the caches.
constexpr nanoseconds kLongLaunch = milliseconds(2);

}  // namespace

PlanContest::PlanContest(Source source, CodeRequest request, bool triesRivals, Hooks hooks)
    : source_(source),
      request_(std::move(request)),
      onChosen_(std::move(hooks.onChosen)),
      timeToNextStep_(kFirstWait.count()) {
  const std::optional<Trials> earlier =
      triesRivals ? source_.toolchain.findTrials(source_.moduleDigest, request_) : std::nullopt;
  if (earlier) trials_ = *earlier;
  if (onChosen_) onChosen_(requestFor(trials_.winner));
  best_ = &load(trials_.winner, hooks.whileCompiling);
  const std::vector<LaneChoice>& rivals = best().needs().rivals;
  if (triesRivals && !earlier) trials_.untried = rivals;
  if (const unsigned forced = source_.toolchain.options().forcedRival; forced != 0 && !rivals.empty())
    best_ = &load(rivals[(forced - 1) % rivals.size()]);
  isOver_ = trials_.untried.empty();
}

CodeRequest PlanContest::requestFor(const std::optional<LaneChoice>& rival) const {
  CodeRequest request = request_;
  request.rival = rival;
  return request;
}

const toolchain::KernelCode& PlanContest::load(const std::optional<LaneChoice>& rival,
                                               const std::function<void()>& whileCompiling) {
  const auto& [toolchain, module, digest] = source_;
  return codes_.emplace_back(
      toolchain.load(request_.kernel.name, toolchain.generate(module, digest, requestFor(rival), whileCompiling)));
}

const toolchain::KernelCode& PlanContest::enter() {
  if (!rival_.load(std::memory_order_relaxed)) return best();
  const std::lock_guard lock(mutex_);
  return rival_ && timings_.takeTurnForRival() ? *rival_ : best();
}

void PlanContest::record(const toolchain::KernelCode& code, nanoseconds time, uint64_t items) {
  if (isOver_.load(std::memory_order_relaxed)) return;
  if (!rival_.load(std::memory_order_relaxed) && timeToNextStep_.fetch_sub(time.count()) > time.count()) return;
  const std::lock_guard lock(mutex_);
  if (isOver_) return;
  if (!rival_) return prepareRival();
  const bool isRival = &code == rival_;
  if (isRival ? !std::exchange(isRivalWarm_, true) && time < kLongLaunch : &code != &best()) return;
  timings_.add(isRival, static_cast<double>(time.count() + 1) / static_cast<double>(items));
  if (const auto verdict = timings_.verdict(); verdict != PairedTimings::Verdict::Open)
    endTrial(verdict == PairedTimings::Verdict::Rival);
}

void PlanContest::prepareRival() {
  const auto now = std::chrono::steady_clock::now();
  if (!compilingSince_) compilingSince_ = now;
  timeToNextStep_ = kPollInterval.count();
  try {
    if (!source_.toolchain.anticipate(source_.module, source_.moduleDigest, requestFor(trials_.untried.front())))
      return;
    compileTime_ = now - *compilingSince_;
    compilingSince_.reset();
    timings_ = {};
    isRivalWarm_ = false;
    rival_ = &load(trials_.untried.front());
  } catch (const std::exception&) {
    isOver_ = true;  // The application needs no rival, so it is not told.
  }
}

void PlanContest::endTrial(bool hasRivalWon) {
  if (hasRivalWon) {
    best_ = rival_.load();
    trials_.winner = trials_.untried.front();
  }
  rival_ = nullptr;
  trials_.untried.erase(trials_.untried.begin());
  source_.toolchain.storeTrials(source_.moduleDigest, request_, trials_);
  timeToNextStep_ = std::min(kWaitPerCompile * compileTime_, 4 * kFirstWait).count();
  isOver_ = trials_.untried.empty();
  if (hasRivalWon && onChosen_) onChosen_(requestFor(trials_.winner));
}

}  // namespace clarify::cpu
