#include "devices/cpu/checked_run.hpp"

#include <bit>

#include "checker/argument_findings.hpp"
#include "checker/layout_hints.hpp"
#include "devices/cpu/kernel_objects.hpp"
#include "devices/cpu/pass_sequence.hpp"
#include "observers/checker/host_checker.hpp"
#include "runtime/launch_choice.hpp"
#include "runtime/memory.hpp"
#include "runtime/svm_heap.hpp"

namespace clarify::cpu {
namespace {

using checker::KernelObject;

/// Narrow groups are not joined, since reports name them. Where the kernel cannot tell, its groups do not depend on the
/// number of threads, so that reports do not either.
GroupShape shapeFor(const Launch& launch, const DeviceFacts& device, const Options& options) {
  constexpr unsigned kAssumedThreads = 8;
  if (!options.debugger && !launch.kernel.observesGroups) return chooseGroupShape(launch, device, kAssumedThreads);
  return {launch.range.local.value_or(chooseGroupSize(launch, device, options.threads))};
}

std::vector<debug::ImageFormat> imageFormatsOf(const Launch& launch) {
  std::vector<debug::ImageFormat> formats;
  for (const Argument& argument : launch.arguments) {
    if (!argument.memory || !argument.memory->facts().isImage()) continue;
    const ImageFacts& image = argument.memory->facts().image;
    formats.push_back({argument.memory->data(), image.format, image.pixelBytes});
  }
  return formats;
}

class CheckedRun final : public PreparedCheck {
 public:
  CheckedRun(const Launch& launch, const DeviceFacts& device, const Options& options, host::WorkerPool& pool)
      : launch_(launch),
        device_(device),
        options_(options),
        pool_(pool),
        shape_(shapeFor(launch, device, options)),
        parameters_(describeArguments(launch)) {
    if (!options.debugger) {
      shape_ = {screening_.emplace(launch, device, shape_, CodeChoice{CodeKind::Screening, options.checks})
                    .block()
                    .groupSize};
      return;
    }
    debugged_.emplace(*options.debugger, exact().block(), imageFormatsOf(launch));
    if (options.debuggerChoice->takes(launch.kernel.name)) debugged_->chooseFromOptions(launch.kernel);
    if (debugged_->chosen()) debuggable();
  }

  const CheckTables& tables() override { return (screening_ ? *screening_ : exact()).tables(); }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    const std::lock_guard lock(checker::shadowMutex());
    const BoundLaunch& code = screening_ ? *screening_ : exact();
    const Module& module = code.executable().module();
    std::optional<LaunchWatch> watch;
    if (!options_.debugger) watch.emplace(module, launch_.kernel, code.block(), pool_.size());
    const CheckedLaunch checked{module,
                                launch_.kernel,
                                parameters_,
                                module.variableBytes == 0 ? nullptr
                                                          : std::make_shared<checker::Shadow>(
                                                                code.block().variables, module.variableBytes, true),
                                [this](const void* pointer) { return findSvm(pointer); },
                                pool_,
                                pool_.size(),
                                watch ? &*watch : nullptr};
    auto record = std::make_shared<checker::LaunchRecord>();
    std::vector<checker::LayoutHint> hints;
    if (options_.checks.has(Check::Bounds))
      hints = checker::findLayoutHints(launch_.kernel, parameters_, volumeOf(launch_.range.global));
    if (!hints.empty() || checker::findImageReadAndWritten(launch_.kernel, parameters_)) announceSuspicion();
    // Each pass of exact code starts from the memory as the launch has found it.
    const auto exactCode = [this]() -> BoundLaunch& { return announceSuspicion(), exact(); };
    PassSequence passes(checked, code.executable().checksOf(launch_.kernel), exactCode,
                        {.checks = options_.checks, .recordsReads = options_.checker->mayRunUnordered()}, *record);
    checker::Verdict verdict = runPasses(passes);
    // One cause gives one report, however many kernels meet it.
    for (const auto& shadow : verdict.blamed) shadow->unwritten.assign({0, shadow->size}, false);
    markResults(verdict.reports, record->accesses);
    markPartlyFilled(code.tables());
    record->findings = std::move(verdict.reports);
    record->blamed = std::move(verdict.blamed);
    addFailedAssertion(record->findings);
    addArgumentFindings(record->findings);
    checker::addLayoutHints(std::move(hints), record->findings);
    return record;
  }

 private:
  void announceSuspicion() {
    if (std::exchange(isSuspected_, true)) return;
    for (const std::shared_ptr<Observer>& observer : options_.device.observers) observer->launchSuspected(launch_);
  }

  BoundLaunch& exact() {
    if (!exact_) exact_.emplace(launch_, device_, shape_, CodeChoice{CodeKind::Exact});
    return *exact_;
  }

  BoundLaunch& debuggable() {
    if (!debuggable_) debuggable_.emplace(launch_, device_, shape_, CodeChoice{CodeKind::Debuggable});
    return *debuggable_;
  }

  /// The launch does not fail for it, since its other findings would be lost.
  void addFailedAssertion(std::vector<Report>& findings) const {
    for (const std::optional<BoundLaunch>* code : {&exact_, &debuggable_}) {
      const auto failure = *code ? (*code)->printer().failedAssertion(launch_.kernel.name) : std::nullopt;
      if (failure) findings.emplace_back(failure->report()).kernel = launch_.kernel.name;
    }
  }

  checker::Verdict runPasses(PassSequence& passes) {
    if (debugged_) return passes.runUnderDebugger(*debugged_, [this]() -> BoundLaunch& { return debuggable(); });
    return screening_ && !mayTalkToHost(*screening_) ? passes.screen(*screening_) : passes.runInOrder();
  }

  KernelObject findSvm(const void* pointer) {
    const std::lock_guard lock(mutex_);
    if (declared_.empty()) {
      for (const auto& allocation : launch_.declaredAllocations) declared_.emplace(allocation->data, allocation);
      for (const Argument& argument : launch_.arguments)
        declared_.emplace(argument.svm ? argument.svm->data : nullptr, argument.svm);
    }
    if (const auto after = declared_.upper_bound(pointer); after != declared_.begin()) {
      const std::shared_ptr<Allocation>& allocation = std::prev(after)->second;
      if (allocation && pointer <= allocation->data + allocation->size) return objectOf(allocation);
    }
    const std::shared_ptr<Allocation> allocation = launch_.svm->find(pointer);
    if (!allocation) {
      const std::optional<SvmHeap::Freed> freed = launch_.svm->findFreed(pointer);
      return {.allocation = freed ? std::make_shared<const AllocationFacts>(freed->facts) : nullptr};
    }
    if (allocation->needsDriver() && allocation->facts.isUsm()) return {};
    if (undeclared_.insert(allocation).second && allocation->needsDriver())
      loans_.push_back(allocation->inDriver->lendToHost());
    KernelObject object = objectOf(allocation);
    object.isUndeclared = !launch_.indirectKinds.has(allocation->facts.kind);
    return object;
  }

  /// The host may be talking to such a kernel while it runs, and would see its writes being undone. Many kernels add
  /// their results to shared USM, so there only one that may wait for a value counts.
  bool mayTalkToHost(const BoundLaunch& code) const {
    const auto isChannel = [&](const std::shared_ptr<Allocation>& allocation) {
      if (!allocation || allocation->facts.kind == AllocationKind::Device) return false;
      return !allocation->facts.isUsm() || code.code().needs().mayAwaitGroups;
    };
    return code.tables().communicates && (std::ranges::any_of(launch_.arguments, isChannel, &Argument::svm) ||
                                          std::ranges::any_of(launch_.declaredAllocations, isChannel));
  }

  /// Later launches leave out the findings that follow from what this one has written.
  void markResults(const std::vector<Report>& findings, std::span<const checker::ShadowAccess> accesses) const {
    const auto has = [&](Rule rule) { return std::ranges::count(findings, rule, &Report::rule) != 0; };
    const bool makesGarbage = has(Rule::UninitialisedValue) || checker::holdGarbage(parameters_);
    for (const checker::ShadowAccess& access : accesses) {
      access.shadow->hasReportedNumbers |= access.writes && has(Rule::NanOrInfinity);
      access.shadow->holdsGarbage |= access.writes && makesGarbage;
    }
  }

  void markPartlyFilled(const CheckTables& tables) const {
    for (size_t i = 0; i < parameters_.size(); ++i) {
      const ObjectUse& use = tables.uses[i];
      const bool isAppendedTo = use.dependsOnOrder && tables.communicates;
      const bool isPacked = launch_.kernel.parameters[i].pointee.size == 1 && std::popcount(use.storedKinds) > 1;
      if (parameters_[i].shadow) parameters_[i].shadow->isFilledInPart |= isAppendedTo || isPacked;
    }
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
  std::optional<debug::DebuggedLaunch> debugged_;
  std::optional<BoundLaunch> debuggable_;
  bool isSuspected_ = false;
  std::mutex mutex_;  ///< Guards these three.
  std::map<const void*, std::shared_ptr<Allocation>> declared_;
  std::set<std::shared_ptr<Allocation>> undeclared_;  ///< They stay alive until the launch ends.
  std::vector<std::shared_ptr<void>> loans_;          ///< For those that are another driver's coarse-grained SVM.
};

}  // namespace

std::unique_ptr<PreparedCheck> prepareCheckedRun(const Launch& launch, const DeviceFacts& device,
                                                 const Options& options, host::WorkerPool& pool) {
  return std::make_unique<CheckedRun>(launch, device, options, pool);
}

}  // namespace clarify::cpu
