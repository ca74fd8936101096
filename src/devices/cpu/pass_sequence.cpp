#include "devices/cpu/pass_sequence.hpp"

namespace clarify::cpu {
namespace {

using Clock = std::chrono::steady_clock;

/// A smaller launch is looked into even for a race that is known, so that its report and its count are its own.
constexpr uint64_t kLargeLaunchItems = uint64_t{1} << 14;
/// A suspicion that can only lead to a warning is followed up in the first groups that raise it.
constexpr uint64_t kSampledGroups = 16;
constexpr uint64_t kSampledItems = uint64_t{1} << 16;
constexpr Clock::duration kBriefLaunch = std::chrono::microseconds(40);

Ranges firstOf(const Ranges& groups, uint64_t count) {
  Ranges first;
  for (auto range = groups.begin(); range != groups.end() && count != 0; ++range) {
    first.push_back({range->begin, range->begin + std::min<uint64_t>(range->size(), count)});
    count -= first.back().size();
  }
  return first;
}

}  // namespace

checker::Verdict PassSequence::screen(BoundLaunch& screening) {
  if (history_.hasLongLaunches || volumeOf(screening.block().globalSize) >= kLargeLaunchItems)
    knownRaces_ = history_.races;
  options_.savesAllWrites = screening.tables().communicates;
  for (bool hasNewRace = true; hasNewRace;) {
    if (std::optional<checker::Verdict> verdict = runInParallel(screening)) return std::move(*verdict);
    checker::Journal::Options options = options_;
    options.isInOrder = true;
    CheckedPass pass(launch_, {.exact = &exact_()}, options, {});
    pass.run();
    if (!pass.isGivenUp()) return commit(pass);
    const checker::Verdict partial = pass.partialVerdict();
    pass.rollBack();
    hasNewRace = remember(partial);
    history_.hasLongLaunches |= hasNewRace;
    for (const auto& [name, race] : partial.races) partialRaces_.push_back(race);
  }
  // The stamps of the last pass take the place of the earlier ones.
  checker::releaseJournalMemory();
  return runInOrder();
}

std::optional<checker::Verdict> PassSequence::runInParallel(BoundLaunch& screening) {
  const uint64_t items = volumeOf(screening.block().globalSize);
  const bool communicates = screening.tables().communicates;
  CheckedPass::Plan plan{.screening = &screening};
  if (items > history_.briefItems) plan.helpers = std::min<uint64_t>(launch_.threadCount, screening.groups()) - 1;
  for (;;) {
    options_.stampsAllWrites = history_.rewrites;
    CheckedPass pass(launch_, plan, options_, knownRaces_);
    const Clock::time_point start = Clock::now();
    pass.run();
    const Clock::duration time = Clock::now() - start;
    if (pass.lacksStamps()) {
      history_.rewrites = true;
      pass.rollBack();
      continue;
    }
    if (!plan.exact) {
      history_.briefItems = time * (plan.helpers == 0 ? 1 : 2) < kBriefLaunch ? items : 0;
      if (std::atomic<int64_t>* spent = screening.timeSpent()) *spent += std::chrono::nanoseconds(time).count();
    }
    const bool hasFault = !pass.groupsWith(Suspicion::Fault).empty();
    // Which group meets a fault may depend on the order of atomic operations.
    if (pass.isGivenUp() || (hasFault && (plan.exact || communicates))) {
      pass.rollBack();
      return std::nullopt;
    }
    plan.exactGroups = plan.exact ? Ranges() : groupsToExamine(pass, screening.block());
    if (plan.exactGroups.empty()) return commit(pass);
    pass.rollBack();
    plan.exact = &exact_();
    if (communicates) plan.helpers = 0;
  }
}

checker::Verdict PassSequence::runInOrder() {
  options_.isInOrder = options_.isFinal = true;
  CheckedPass pass(launch_, {.exact = &exact_()}, options_, {});
  pass.run();
  exact_().flushOutput();
  return commit(pass);
}

checker::Verdict PassSequence::runUnderDebugger(debug::DebuggedLaunch& debugged,
                                                const std::function<BoundLaunch&()>& debuggable) {
  options_.isInOrder = options_.savesAllWrites = true;
  for (;; debugged.grantRequest()) {
    const CheckedPass::Plan plan{
        .exact = &exact_(), .debuggable = debugged.chosen() ? &debuggable() : nullptr, .debugged = &debugged};
    CheckedPass pass(launch_, plan, options_, {});
    pass.run();
    plan.exact->flushOutput();
    if (plan.debuggable) plan.debuggable->flushOutput();
    if (!debugged.hasRequest()) return commit(pass);
    pass.rollBack();
  }
}

Ranges PassSequence::groupsToExamine(const CheckedPass& pass, const LaunchBlock& block) {
  const uint64_t sampled = std::max(kSampledGroups, kSampledItems / volumeOf(block.groupSize));
  Ranges groups = pass.groupsWith(Suspicion::Fault);
  for (const Suspicion suspicion : {Suspicion::Integer, Suspicion::Infinity, Suspicion::NotANumber}) {
    const Ranges raised = pass.groupsWith(suspicion);
    if (!raised.empty() && history_.isDue(suspicion)) groups = unionOf(groups, firstOf(raised, sampled));
  }
  return groups;
}

bool PassSequence::remember(const checker::Verdict& verdict) {
  bool isNew = false;
  for (const auto& [name, race] : verdict.races)
    isNew |= knownRaces_.insert_or_assign(name, history_.races[name] = std::make_shared<const Report>(race)).second;
  return isNew;
}

checker::Verdict PassSequence::commit(CheckedPass& pass) {
  checker::Verdict verdict = pass.commit(record_);
  for (const Report& race : partialRaces_) checker::addUnlessRepeated(verdict.reports, race);
  remember(verdict);
  return verdict;
}

}  // namespace clarify::cpu
