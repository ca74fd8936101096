#include "devices/cpu/launch_watch.hpp"

#include <condition_variable>

#include "checker/findings.hpp"
#include "checker/journal.hpp"
#include "report/json.hpp"
#include "report/own_files.hpp"
#include "report/process_record.hpp"
#include "report/publish.hpp"
#include "support/immortal.hpp"
#include "support/threads.hpp"

namespace clarify::cpu {
namespace {

constexpr unsigned kLooksInSecond = 4;
constexpr unsigned kSecondsForGroup = 4;
/// Exact code is much slower, so it gets longer, and longer still unless it has found an error.
constexpr unsigned kSecondsForFaultyGroup = 15;
constexpr unsigned kSecondsForExactGroup = 60;

}  // namespace

class LaunchWatch::Watcher {
 public:
  static Watcher& instance() {
    static const Immortal<Watcher> watcher;
    return *watcher;
  }

  void watch(LaunchWatch* launch) {
    const std::lock_guard lock(mutex_);
    if (!hasThread_) startThread("clarify-watch", [this] { run(); });
    hasThread_ = true;
    launch_ = launch;
    if (launch && std::exchange(isParked_, false)) wake_.notify_one();
  }

 private:
  /// The thread sleeps for good once it finds no launch, so an idle program stays idle.
  [[noreturn]] void run() {
    for (std::unique_lock lock(mutex_);;) {
      isParked_ = !launch_;
      wake_.wait(lock, [&] { return !isParked_; });
      wake_.wait_for(lock, std::chrono::milliseconds(1000 / kLooksInSecond), [] { return false; });
      for (const Report& report : launch_ ? launch_->look() : std::vector<Report>()) publish(report);
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  LaunchWatch* launch_ = nullptr;
  bool hasThread_ = false;
  bool isParked_ = false;
};

LaunchWatch::LaunchWatch(const Module& module, const KernelInfo& kernel, const LaunchBlock& launch, unsigned threads)
    : module_(module), kernel_(kernel), launch_(launch), posts_(threads) {
  Watcher::instance().watch(this);
}

LaunchWatch::~LaunchWatch() {
  Watcher::instance().watch(nullptr);
  if (hasNotedPosition_) record::notePosition(nullptr);
}

void LaunchWatch::hold(const Report& finding) {
  const std::lock_guard lock(mutex_);
  const auto isAlike = [&](const Report& other) { return other.message == finding.message; };
  if (finding.isError() && std::ranges::none_of(held_, isAlike)) held_.push_back(finding);
}

Report LaunchWatch::takeCensus() {
  Report report{.rule = Rule::LaunchDoesNotEnd,
                .message = format("kernel '{}' is still running, and may never end", kernel_.name),
                .kernel = kernel_.name,
                .helps = {"look for a loop whose condition stays true, or that waits for another group; "
                          "'clarify debug' can stop inside it"}};
  LoopCensus::Loops loops;
  for (Post& post : posts_) post.census_.collect(loops);
  describeLoops(loops, module_, launch_.dimensions, report);
  if (loops.empty() || !record::takesNotes()) return report;
  locateInOwnFiles(report);
  record::notePosition(toJson(report));
  hasNotedPosition_ = true;
  return report;
}

std::vector<Report> LaunchWatch::look() {
  const std::lock_guard lock(mutex_);
  Report warning = takeCensus();
  const uint64_t growth = checker::journalGrowth();
  const bool reachesNewMemory = std::exchange(seenGrowth_, growth) != growth;
  for (Post& post : posts_) {
    const uint64_t state = post.state_.load(std::memory_order_relaxed);
    const bool isStuck = state != 0 && std::exchange(post.seenState_, state) == state && !reachesNewMemory;
    post.looks_ = isStuck ? post.looks_ + 1 : 1;
    const unsigned patience = state % 2 == 0  ? kSecondsForGroup
                              : held_.empty() ? kSecondsForExactGroup
                                              : kSecondsForFaultyGroup;
    if (hasWarned_ || post.looks_ < patience * kLooksInSecond) continue;
    hasWarned_ = true;
    Size3 first = checker::placeOf(state / 2 - 1, launch_.groupCount);
    for (size_t d = 0; d < 3; ++d) first[d] = launch_.globalOffset[d] + first[d] * launch_.groupSize[d];
    std::vector<Report> reports = held_;
    warning.notes.insert(warning.notes.begin(),
                         {format("the group that starts at work-item {} has run for about {} seconds",
                                 checker::tupleOf(first, launch_.dimensions), post.looks_ / kLooksInSecond),
                          "a GPU that also drives a display may be reset after a few seconds"});
    reports.push_back(std::move(warning));
    return reports;
  }
  return {};
}

}  // namespace clarify::cpu
