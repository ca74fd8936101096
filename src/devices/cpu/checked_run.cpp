#include "devices/cpu/checked_run.hpp"

#include <cstring>

#include "checker/launch_checker.hpp"
#include "checker/layout_hints.hpp"
#include "devices/cpu/bound_launch.hpp"
#include "host/scratch.hpp"
#include "observers/checker/host_checker.hpp"
#include "runtime/memory.hpp"

namespace clarify::cpu {
namespace {

using checker::KernelObject;

template <class Value>
Value argumentOf(const LaunchBlock& block, const Parameter& parameter) {
  Value value;
  std::memcpy(static_cast<void*>(&value), block.arguments + parameter.offset, sizeof value);
  return value;
}

class CheckedRun final : public PreparedLaunch {
 public:
  CheckedRun(const Launch& launch, const DeviceFacts& device, const Options& options)
      : launch_(launch),
        options_(options),
        svm_(launch.svm->allocations()),
        // The program's own groups are kept, since reports name them.
        shape_{launch.range.local.value_or(chooseGroupSize(launch, device, options.threads))},
        checked_(launch, device, shape_, CodeKind::Checked) {
    if (options.debugger) chosen_ = debug::itemToDebug(*options.debugger, launch.kernel, checked_.block());
    if (chosen_) debuggable_.emplace(launch, device, shape_, CodeKind::Debuggable);
  }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    const FloatingPointMode mode(checked_.executable().mayFlushDenormals());
    auto record = std::make_shared<checker::LaunchRecord>();
    runGroups(checked_, 0, chosen_ ? chosen_->group : checked_.groups(), *record);
    if (chosen_) {
      runGroups(*debuggable_, chosen_->group, chosen_->group + 1, *record);
      runGroups(checked_, chosen_->group + 1, checked_.groups(), *record);
    }
    return record;
  }

 private:
  void runGroups(BoundLaunch& bound, uint64_t first, uint64_t end, checker::LaunchRecord& record) {
    const host::Scratch scratch(bound.scratchBytes());
    const bool isForDebugger = &bound != &checked_;
    checker::LaunchContext context{.module = bound.executable().module(),
                                   .kernel = launch_.kernel,
                                   .tables = bound.choice().code->needs().checks,
                                   .launch = bound.block(),
                                   .localMemory = scratch.data(),
                                   .isForDebugger = isForDebugger};
    for (const std::shared_ptr<Storage>& allocation : svm_) context.sharedVirtualMemory.push_back(allocation->shadow);
    for (size_t i = 0; i < launch_.arguments.size(); ++i) context.parameters.push_back(describeParameter(i, context));
    auto hints = options_.checks.has(Check::Bounds) && first == 0 ? findLayoutHints(context)
                                                                  : std::vector<checker::LayoutHint>();
    checker::LaunchChecker checker(context, options_.checker->mayRunUnordered());
    if (options_.debugger) checker.findings().setListener(debug::announceFinding);
    bound.setChecks(checker.hooks());
    for (uint64_t group = first; group < end; ++group) {
      checker.beginGroup(group);
      if (isForDebugger) {
        debug::runGroup(*options_.debugger, bound.choice().code->debugEntry(), context, *chosen_);
      } else {
        bound.runGroups(scratch.data(), group, group + 1);
      }
      checker.endGroup();
    }
    bound.flushOutput();
    checker.finish(record);
    addLayoutHints(std::move(hints), record.findings);
  }

  KernelObject describeParameter(size_t index, const checker::LaunchContext& context) const {
    const Parameter& parameter = launch_.kernel.parameters[index];
    const Argument& argument = launch_.arguments[index];
    const bool isConstant = parameter.kind == ParameterKind::ConstantPointer;
    KernelObject object{.name = parameter.name,
                        .space = isConstant ? MemorySpace::Constant : MemorySpace::Global,
                        .isParameter = true,
                        .isReadOnly = isConstant,
                        .isImage = parameter.kind == ParameterKind::Image};
    if (const auto& memory = argument.memory) {
      object.base = memory->data();
      object.size = memory->facts().size;
      object.isReadOnly |= (memory->facts().flags & CL_MEM_READ_ONLY) != 0;
      object.shadow = memory->storage().shadow;
    } else if (parameter.kind == ParameterKind::LocalPointer) {
      object.space = MemorySpace::Local;
      object.base = context.localMemory + argumentOf<uint64_t>(context.launch, parameter);
      object.size = argument.localBytes;
    } else if (isConstant || parameter.kind == ParameterKind::GlobalPointer) {
      findSharedVirtualMemory(object, argumentOf<std::byte*>(context.launch, parameter));
    } else {
      object.space = MemorySpace::Private;
      object.base = const_cast<std::byte*>(context.launch.arguments) + parameter.offset;
      object.size = parameter.size;
    }
    return object;
  }

  void findSharedVirtualMemory(KernelObject& object, const std::byte* pointer) const {
    for (const std::shared_ptr<Storage>& allocation : svm_) {
      if (pointer < allocation->data || pointer > allocation->data + allocation->size) continue;
      object.base = allocation->data;
      object.size = allocation->size;
      object.shadow = allocation->shadow;
    }
  }

  const Launch& launch_;
  const Options& options_;
  std::vector<std::shared_ptr<Storage>> svm_;
  GroupShape shape_;
  BoundLaunch checked_;
  std::optional<checker::WorkItem> chosen_;
  std::optional<BoundLaunch> debuggable_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepareCheckedRun(const Launch& launch, const DeviceFacts& device,
                                                  const Options& options) {
  return std::make_unique<CheckedRun>(launch, device, options);
}

}  // namespace clarify::cpu
