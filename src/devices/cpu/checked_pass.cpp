#include "devices/cpu/checked_pass.hpp"

#include "host/scratch.hpp"
#include "support/immortal.hpp"
#include "support/range_claims.hpp"

namespace clarify::cpu {

using checker::GroupChecker;
using checker::GroupScreen;

/// One thread's share of a pass.
class CheckedPass::Worker {
 public:
  /// One kind of code, with a LaunchBlock that leads to this thread's hooks.
  template <class Hooks>
  struct Runner {
    Runner(CheckedPass& pass, const BoundLaunch& code, std::byte* scratch, LoopCensus& census)
        : code(code), block(code.block()), context(pass.contextFor(code, block, scratch)), hooks(context, pass.state_) {
      block.checks = hooks.hooks();
      block.rollCall = &census;
    }

    const BoundLaunch& code;
    LaunchBlock block;
    checker::LaunchContext context;
    Hooks hooks;
  };

  Worker(CheckedPass& pass, size_t scratchBytes, LaunchWatch::Post& post)
      : pass_(pass), plan_(pass.plan_), scratch_(scratchBytes), post_(post) {}

  void run(RangeClaims::Taker claims) {
    const host::FloatingPointMode mode(pass_.codes_.front()->executable().mayFlushDenormals());
    for (auto groups = claims.next(); groups.size() != 0; groups = claims.next()) {
      auto listed = std::ranges::upper_bound(plan_.exactGroups, groups.begin, {}, &Range::end);
      for (group_ = groups.begin; group_ < groups.end && !pass_.isGivenUp(); ++group_) {
        if (listed != plan_.exactGroups.end() && listed->end <= group_) ++listed;
        const bool isExact = !plan_.screening || (listed != plan_.exactGroups.end() && listed->begin <= group_);
        post_.enter(group_, isExact);
        post_.census().enter(isExact ? *plan_.exact : *plan_.screening, group_);
        isExact ? check() : screen();
      }
    }
    post_.leave();
    for (Ranges& groups : suspected) std::ranges::sort(groups, {}, &Range::begin);
  }

  std::array<Ranges, kSuspicions> suspected;
  std::unique_ptr<Runner<GroupChecker>> exact;
  std::unique_ptr<Runner<GroupChecker>> debuggable;

 private:
  /// Output cannot be taken back, so only a final pass prints, and one that only the debugger's user can undo.
  template <class Hooks>
  void keepFromPrinting(Runner<Hooks>& runner) {
    if (pass_.state_.isFinal() || plan_.debugged) return;
    runner.block.printSink = &pass_.state_;
    runner.block.print = [](void* state, const char*, const PrintArgument*, uint32_t, const std::byte*) {
      static_cast<checker::PassState*>(state)->giveUp();
      return 0;
    };
  }

  void screen() {
    if (!screening_) {
      screening_ = std::make_unique<Runner<GroupScreen>>(pass_, *plan_.screening, scratch_.data(), post_.census());
      keepFromPrinting(*screening_);
    }
    const GroupScreen::Suspicions raised = screening_->hooks.screen(
        group_, [this] { screening_->code.runGroups(screening_->block, scratch_.data(), group_, group_ + 1); });
    for (size_t i = 0; i < kSuspicions; ++i) {
      if (raised[i]) append(suspected[i], {group_, group_ + 1});
    }
  }

  void check() {
    const bool isDebugged = plan_.debuggable && group_ == plan_.debugged->chosen().value_or(checker::WorkItem()).group;
    std::unique_ptr<Runner<GroupChecker>>& runner = isDebugged ? debuggable : exact;
    if (!runner) {
      runner = std::make_unique<Runner<GroupChecker>>(pass_, isDebugged ? *plan_.debuggable : *plan_.exact,
                                                      scratch_.data(), post_.census());
      keepFromPrinting(*runner);
      runner->hooks.findings().setListener(
          [this, &context = runner->context](const Report& finding, const checker::WorkItem& who) {
            plan_.debugged ? plan_.debugged->announce(finding, who, context) : pass_.launch_.watch->hold(finding);
          });
    }
    runner->hooks.beginGroup(group_);
    if (isDebugged) {
      plan_.debugged->runGroup(runner->code.code().debugEntry(), runner->context);
    } else {
      runner->code.runGroups(runner->block, scratch_.data(), group_, group_ + 1);
    }
    runner->hooks.endGroup();
    if (plan_.debugged) {
      if (plan_.debugged->hasRequest()) pass_.state_.giveUp();
    } else if (plan_.screening || group_ + 1 != runner->code.groups()) {
      pass_.weighEffort(runner->hooks);
    }
  }

  CheckedPass& pass_;
  const Plan& plan_;
  host::Scratch scratch_;
  LaunchWatch::Post& post_;
  uint64_t group_ = 0;
  std::unique_ptr<Runner<GroupScreen>> screening_;
};

CheckedPass::CheckedPass(const CheckedLaunch& launch, Plan plan, const checker::Journal::Options& options,
                         const checker::KnownRaces& knownRaces)
    : launch_(launch), plan_(std::move(plan)), state_(options, knownRaces) {
  for (const BoundLaunch* code : {plan_.screening, plan_.exact, plan_.debuggable}) {
    if (!code) continue;
    codes_.push_back(code);
    checker::ObjectTable::declareUses(contextFor(*code, code->block(), nullptr), state_.journal);
  }
}

CheckedPass::~CheckedPass() = default;

checker::LaunchContext CheckedPass::contextFor(const BoundLaunch& code, const LaunchBlock& block,
                                               std::byte* scratch) const {
  return {launch_.module,
          launch_.kernel,
          code.tables(),
          block,
          scratch,
          launch_.parameters,
          launch_.programVariables,
          launch_.findSvm,
          &code == plan_.debuggable};
}

void CheckedPass::run() {
  size_t scratchBytes = 0;
  for (const BoundLaunch* code : codes_) scratchBytes = std::max(scratchBytes, code->scratchBytes());
  // Screening alone needs no order, so each thread can take the part of the data that its cache holds.
  const bool keepsOrder = plan_.exact || plan_.screening->tables().communicates;
  RangeClaims claims(codes_.front()->groups(), plan_.helpers + 1, keepsOrder ? 1 : plan_.helpers + 1);
  static const Immortal<LaunchWatch::Post>
      unwatched;  // Launches run one at a time, and under a debugger on one thread.
  launch_.threads.runShared(plan_.helpers, [&](unsigned seat) {
    std::unique_lock lock(mutex_);
    LaunchWatch::Post& post = launch_.watch ? launch_.watch->post(workers_.size()) : *unwatched;
    Worker& worker = *workers_.emplace_back(std::make_unique<Worker>(*this, scratchBytes, post));
    lock.unlock();
    worker.run({claims, seat});
  });
}

void CheckedPass::weighEffort(GroupChecker& finished) {
  // After this many, counting more occurrences of a race is not worth the time.
  constexpr uint64_t kMostCountedAccesses = uint64_t{1} << 21;
  // Beyond this, a pass in order needs much less memory if it keeps nothing to roll back.
  constexpr uint64_t kMostJournalBytes = uint64_t{64} << 20;
  if (state_.isFinal()) return;
  const std::lock_guard lock(mutex_);
  exactAccesses_ += finished.followedAccesses();
  hasRace_ |= finished.findings().hasRace();
  if ((hasRace_ && exactAccesses_ > kMostCountedAccesses) ||
      (state_.isInOrder() && state_.journal.bytesOnOneThread() > kMostJournalBytes))
    state_.giveUp();
}

Ranges CheckedPass::groupsWith(Suspicion suspicion) const {
  Ranges groups;
  for (const auto& worker : workers_) groups = unionOf(groups, worker->suspected[static_cast<size_t>(suspicion)]);
  return groups;
}

void CheckedPass::assumeImagesWritten(checker::LaunchRecord& record) const {
  for (size_t i = 0; i < launch_.parameters.size(); ++i) {
    const checker::KernelObject& image = launch_.parameters[i];
    if (!image.isImage || !launch_.kernel.parameters[i].mayBeWritten) continue;
    const size_t start = image.base - image.shadow->base;
    image.shadow->unwritten.assign({start, start + image.size}, false);
    record.accesses.push_back({image.shadow, {{start, start + image.size}}, true, std::string(image.name)});
  }
}

checker::Verdict CheckedPass::partialVerdict() {
  return workers_.front()->exact->hooks.findings().take(/*isPartial=*/true);
}

checker::Verdict CheckedPass::commit(checker::LaunchRecord& record) {
  state_.journal.commit(launch_.threads, plan_.helpers, record);
  std::erase_if(record.accesses,
                [&](const checker::ShadowAccess& access) { return access.shadow == launch_.programVariables; });
  if (std::ranges::any_of(codes_, [](const BoundLaunch* code) { return !code->tables().tracksPixels; }))
    assumeImagesWritten(record);
  checker::Findings* all = nullptr;
  for (const auto& worker : workers_) {
    if (!worker->exact) continue;
    worker->exact->hooks.commit();
    all ? all->absorb(worker->exact->hooks.findings()) : static_cast<void>(all = &worker->exact->hooks.findings());
  }
  checker::Verdict verdict = all ? all->take() : checker::Verdict();
  if (const auto& debugged = workers_.front()->debuggable)
    std::ranges::move(debugged->hooks.findings().take().reports, std::back_inserter(verdict.reports));
  for (const auto& [name, race] : state_.repeatedRaces()) checker::addUnlessRepeated(verdict.reports, *race);
  return verdict;
}

}  // namespace clarify::cpu
