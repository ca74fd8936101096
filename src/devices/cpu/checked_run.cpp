#include "devices/cpu/checked_run.hpp"

#include <cstring>

#include "checker/argument_findings.hpp"
#include "checker/layout_hints.hpp"
#include "devices/cpu/checked_pass.hpp"
#include "observers/checker/host_checker.hpp"
#include "runtime/memory.hpp"
#include "runtime/svm_heap.hpp"

namespace clarify::cpu {
namespace {

using checker::KernelObject;
using Clock = std::chrono::steady_clock;

/// A smaller launch is looked into even for a race that is known, so that its report and its count are its own.
constexpr uint64_t kLargeLaunchItems = uint64_t{1} << 14;
/// A suspicion that can only lead to a warning is followed up in the first groups that raise it.
constexpr uint64_t kSampledGroups = 16;
constexpr uint64_t kSampledItems = uint64_t{1} << 16;
constexpr Clock::duration kBriefLaunch = std::chrono::microseconds(40);

/// Narrow groups are not joined, since reports name them. Where the kernel cannot tell, its groups do not depend on the
/// number of threads, so that reports do not either.
GroupShape shapeFor(const Launch& launch, const DeviceFacts& device, const Options& options) {
  constexpr unsigned kAssumedThreads = 8;
  if (!options.debugger && !launch.kernel.observesGroups) return chooseGroupShape(launch, device, kAssumedThreads);
  return {launch.range.local.value_or(chooseGroupSize(launch, device, options.threads))};
}

KernelObject objectOf(const Storage& allocation) {
  return {.base = allocation.data, .size = allocation.size, .shadow = allocation.shadow};
}

KernelObject describeArgument(const Parameter& parameter, const Argument& argument) {
  KernelObject object = argument.svm ? objectOf(*argument.svm) : KernelObject();
  if (argument.svm) {
    const std::byte* pointer = nullptr;
    std::memcpy(&pointer, argument.bytes.data(), sizeof pointer);
    object.argumentOffset = pointer - object.base;
  }
  object.name = parameter.name;
  object.isParameter = true;
  object.isImage = parameter.kind == ParameterKind::Image;
  if (parameter.kind == ParameterKind::ConstantPointer) {
    object.space = MemorySpace::Constant;
    object.isReadOnly = true;
  }
  if (const auto& memory = argument.memory) {
    const cl_mem_flags flags = memory->facts().flags;
    object.base = memory->data();
    object.size = memory->facts().size;
    object.isReadOnly |= (flags & CL_MEM_READ_ONLY) != 0;
    object.isWriteOnly = (flags & CL_MEM_WRITE_ONLY) != 0;
    object.shadow = memory->storage().shadow;
  } else if (parameter.kind == ParameterKind::LocalPointer) {
    object.space = MemorySpace::Local;
    object.size = argument.localBytes;
  } else if (parameter.kind == ParameterKind::Value || parameter.kind == ParameterKind::Sampler) {
    object.space = MemorySpace::Private;
    object.size = parameter.size;
  }
  return object;
}

Ranges firstOf(const Ranges& groups, uint64_t count) {
  Ranges first;
  for (auto range = groups.begin(); range != groups.end() && count != 0; ++range) {
    first.push_back({range->begin, range->begin + std::min<uint64_t>(range->size(), count)});
    count -= first.back().size();
  }
  return first;
}

/// Runs a launch in up to three passes, and undoes each but the last:
/// 1. All groups run as screening code, on all threads. Nearly always that is all.
/// 2. The groups that raised a suspicion run as exact code, and the others as before.
/// 3. All groups run as exact code, in order. This is needed where the outcome might depend on their order.
class CheckedRun final : public PreparedLaunch {
 public:
  CheckedRun(const Launch& launch, const DeviceFacts& device, const Options& options, host::WorkerPool& pool)
      : launch_(launch), device_(device), options_(options), pool_(pool), shape_(shapeFor(launch, device, options)) {
    for (size_t i = 0; i < launch.arguments.size(); ++i)
      parameters_.push_back(describeArgument(launch.kernel.parameters[i], launch.arguments[i]));
    if (!options.debugger) {
      shape_ = {screening_.emplace(launch, device, shape_, CodeChoice{CodeKind::Screening, options.checks})
                    .block()
                    .groupSize};
    } else if ((debugged_ = debug::itemToDebug(*options.debugger, launch.kernel, exact().block()))) {
      debuggable_.emplace(launch, device, shape_, CodeChoice{CodeKind::Debuggable});
    }
  }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    const std::lock_guard lock(checker::shadowMutex());
    const BoundLaunch& code = screening_ ? *screening_ : exact();
    const Module& module = code.executable().module();
    std::optional<LaunchWatch> watch;
    if (!options_.debugger) watch.emplace(launch_.kernel, code.block(), pool_.size());
    const CheckedLaunch checked{module,
                                launch_.kernel,
                                parameters_,
                                module.variableBytes == 0 ? nullptr
                                                          : std::make_shared<checker::Shadow>(
                                                                code.block().variables, module.variableBytes, true),
                                [this](const void* pointer) { return findSvm(pointer); },
                                pool_,
                                watch ? &*watch : nullptr};
    checker::KernelHistory& history = code.executable().checksOf(launch_.kernel);
    auto record = std::make_shared<checker::LaunchRecord>();
    std::vector<checker::LayoutHint> hints;
    if (options_.checks.has(Check::Bounds)) hints = checker::findLayoutHints(launch_.kernel, parameters_, items());
    checker::Verdict verdict = runPasses(checked, history, *record);

    for (auto& [name, race] : verdict.races) history.races[name] = std::make_shared<const Report>(std::move(race));
    // One cause gives one report, however many kernels meet it.
    for (const auto& shadow : verdict.blamed) shadow->unwritten.assign({0, shadow->size}, false);
    record->findings = std::move(verdict.reports);
    record->blamed = std::move(verdict.blamed);
    addArgumentFindings(record->findings);
    checker::addLayoutHints(std::move(hints), record->findings);
    return record;
  }

 private:
  BoundLaunch& exact() {
    if (!exact_) exact_.emplace(launch_, device_, shape_, CodeChoice{CodeKind::Exact});
    return *exact_;
  }

  uint64_t items() const { return volumeOf(launch_.range.global); }

  KernelObject findSvm(const void* pointer) {
    const std::lock_guard lock(mutex_);
    if (declared_.empty()) {
      for (const auto& allocation : launch_.declaredAllocations) declared_.emplace(allocation->data, allocation);
      for (const Argument& argument : launch_.arguments)
        declared_.emplace(argument.svm ? argument.svm->data : nullptr, argument.svm);
    }
    if (const auto after = declared_.upper_bound(pointer); after != declared_.begin()) {
      const std::shared_ptr<Storage>& allocation = std::prev(after)->second;
      if (allocation && pointer <= allocation->data + allocation->size) return objectOf(*allocation);
    }
    const std::shared_ptr<Storage> allocation = launch_.svm->find(pointer);
    if (!allocation) return {};
    KernelObject object = objectOf(**undeclared_.insert(allocation).first);
    object.isUndeclared = true;
    return object;
  }

  checker::Journal::Options journalOptions(bool isFinal, bool stampsAllWrites = false) const {
    return {.checks = options_.checks,
            .recordsReads = options_.checker->mayRunUnordered(),
            .isFinal = isFinal,
            .savesAllWrites = !isFinal && screening_->tables().communicates,
            .stampsAllWrites = stampsAllWrites};
  }

  /// The host may be talking to such a kernel while it runs, and would see its writes being undone.
  bool mayTalkToHost() const {
    const CheckTables& tables = screening_->tables();
    const auto isSvm = [](const Argument& argument) { return argument.svm != nullptr; };
    return tables.communicates &&
           (std::ranges::any_of(launch_.arguments, isSvm) || !launch_.declaredAllocations.empty());
  }

  Ranges groupsToExamine(const CheckedPass& pass, checker::KernelHistory& history) const {
    Ranges groups = pass.groupsWith(Suspicion::Fault);
    for (const Suspicion suspicion : {Suspicion::Integer, Suspicion::Infinity, Suspicion::NotANumber}) {
      const Ranges raised = pass.groupsWith(suspicion);
      if (!raised.empty() && history.isDue(suspicion))
        groups = unionOf(groups, firstOf(raised, std::max(kSampledGroups, kSampledItems / volumeOf(shape_.size))));
    }
    return groups;
  }

  checker::Verdict runPasses(const CheckedLaunch& checked, checker::KernelHistory& history,
                             checker::LaunchRecord& record) {
    static const checker::KnownRaces kNone;
    const checker::KnownRaces& knownRaces = items() >= kLargeLaunchItems ? history.races : kNone;
    CheckedPass::Plan plan{.screening = screening_ ? &*screening_ : nullptr};
    if (screening_ && items() > history.briefItems)
      plan.helpers = std::min<uint64_t>(pool_.size(), screening_->groups()) - 1;
    for (bool mayScreen = screening_ && !mayTalkToHost(); mayScreen;) {
      CheckedPass pass(checked, plan, journalOptions(false, history.rewrites), knownRaces);
      const Clock::time_point start = Clock::now();
      pass.run();
      if (pass.lacksStamps()) {
        history.rewrites = true;
        pass.rollBack();
        continue;
      }
      if (!plan.exact) noteTime(Clock::now() - start, plan.helpers, history);
      const bool hasFault = !pass.groupsWith(Suspicion::Fault).empty();
      // Which group meets a fault may depend on the order of atomic operations.
      mayScreen = !pass.isGivenUp() && !(hasFault && (plan.exact || screening_->tables().communicates));
      if (mayScreen) plan.exactGroups = plan.exact ? Ranges() : groupsToExamine(pass, history);
      if (mayScreen && plan.exactGroups.empty()) return pass.commit(record);
      pass.rollBack();
      plan.exact = &exact();
      if (screening_->tables().communicates) plan.helpers = 0;
    }
    return runInOrder(checked, record);
  }

  checker::Verdict runInOrder(const CheckedLaunch& checked, checker::LaunchRecord& record) {
    // The stamps of this pass take the place of the earlier ones.
    if (items() >= kLargeLaunchItems) checker::releaseJournalMemory();
    const checker::KnownRaces none;
    CheckedPass pass(checked,
                     {.exact = &exact(),
                      .debuggable = debuggable_ ? &*debuggable_ : nullptr,
                      .debugger = options_.debugger ? &*options_.debugger : nullptr,
                      .debugged = debugged_.value_or(checker::WorkItem())},
                     journalOptions(true), none);
    pass.run();
    exact_->flushOutput();
    if (debuggable_) debuggable_->flushOutput();
    return pass.commit(record);
  }

  void noteTime(Clock::duration time, unsigned helpers, checker::KernelHistory& history) const {
    history.briefItems = time * (helpers == 0 ? 1 : 2) < kBriefLaunch ? items() : 0;
    if (std::atomic<int64_t>* spent = screening_->choice().timeSpent) *spent += std::chrono::nanoseconds(time).count();
  }

  void addArgumentFindings(std::vector<Report>& findings) const {
    if (!options_.checks.has(Check::Races)) return;
    if (std::optional<Report> report = checker::findImageReadAndWritten(launch_.kernel, parameters_)) {
      std::erase_if(findings, [](const Report& finding) { return finding.rule == Rule::DataRace; });
      findings.insert(findings.begin(), std::move(*report));
    }
  }

  const Launch& launch_;
  const DeviceFacts& device_;
  const Options& options_;
  host::WorkerPool& pool_;
  GroupShape shape_;
  std::vector<KernelObject> parameters_;
  std::optional<BoundLaunch> screening_;
  std::optional<BoundLaunch> exact_;
  std::optional<checker::WorkItem> debugged_;
  std::optional<BoundLaunch> debuggable_;
  std::mutex mutex_;  ///< Guards these two.
  std::map<const void*, std::shared_ptr<Storage>> declared_;
  std::set<std::shared_ptr<Storage>> undeclared_;  ///< They stay alive until the launch ends.
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepareCheckedRun(const Launch& launch, const DeviceFacts& device,
                                                  const Options& options, host::WorkerPool& pool) {
  return std::make_unique<CheckedRun>(launch, device, options, pool);
}

}  // namespace clarify::cpu
