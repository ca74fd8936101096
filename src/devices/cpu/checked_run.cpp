#include "devices/cpu/checked_run.hpp"

#include <cstring>

#include "checker/host_checker.hpp"
#include "checker/kernel/launch_checker.hpp"
#include "devices/cpu/debug_group.hpp"
#include "devices/cpu/group_shape.hpp"
#include "devices/cpu/scratch.hpp"
#include "runtime/memory.hpp"
#include "support/settings.hpp"

namespace clarify::cpu {
namespace {

using checker::KernelObject;

template <class Value>
Value argumentOf(const LaunchBlock& block, const Parameter& parameter) {
  Value value;
  std::memcpy(static_cast<void*>(&value), block.arguments + parameter.offset, sizeof value);
  return value;
}

class CheckedRun {
 public:
  CheckedRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device, unsigned workers)
      : executable_(std::move(executable)),
        launch_(std::move(launch)),
        // The program's own groups are kept, since reports name them.
        groupSize_(launch_.range.local.value_or(chooseGroupSize(launch_, device, workers))),
        checked_(*executable_, launch_, GroupShape{groupSize_}, CodeKind::Checked),
        chosen_(itemToDebug(launch_.kernel, checked_.block())) {
    if (chosen_) debuggable_.emplace(*executable_, launch_, GroupShape{groupSize_}, CodeKind::Debuggable);
  }

  void run(checker::Effects& effects) {
    const FloatingPointMode mode(executable_->mayFlushDenormals());
    if (!chosen_) return runGroups(checked_, 0, checked_.groups(), effects);
    runGroups(checked_, 0, chosen_->group, effects);
    runGroups(*debuggable_, chosen_->group, chosen_->group + 1, effects);
    runGroups(checked_, chosen_->group + 1, checked_.groups(), effects);
  }

 private:
  void runGroups(BoundLaunch& bound, uint64_t first, uint64_t end, checker::Effects& effects) {
    const Scratch scratch(bound.scratchBytes());
    const bool isForDebugger = &bound != &checked_;
    checker::Scene scene{executable_->module(),
                         launch_.kernel,
                         bound.choice().code->needs().checks,
                         bound.block(),
                         scratch.data(),
                         {},
                         launch_.sharedVirtualMemory,
                         isForDebugger};
    for (size_t i = 0; i < launch_.arguments.size(); ++i) scene.parameters.push_back(describeParameter(i, scene));
    checker::LaunchChecker checker(scene, checker::HostChecker::active()->mayRunUnordered());
    if (!settings().debugFolder.empty()) checker.findings().setListener(announceFinding);
    bound.setChecks(checker.hooks());
    for (uint64_t group = first; group < end; ++group) {
      checker.beginGroup(group);
      if (isForDebugger) {
        runDebugGroup(bound, scene, *chosen_);
      } else {
        bound.runGroups(scratch.data(), group, group + 1);
      }
      checker.endGroup();
    }
    bound.flushOutput();
    checker.finish(effects);
  }

  KernelObject describeParameter(size_t index, const checker::Scene& scene) const {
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
      object.allocation = memory->allocation();
    } else if (parameter.kind == ParameterKind::LocalPointer) {
      object.space = MemorySpace::Local;
      object.base = scene.localMemory + argumentOf<uint64_t>(scene.launch, parameter);
      object.size = argument.localBytes;
    } else if (isConstant || parameter.kind == ParameterKind::GlobalPointer) {
      findSharedVirtualMemory(object, argumentOf<std::byte*>(scene.launch, parameter));
    } else {
      object.space = MemorySpace::Private;
      object.base = const_cast<std::byte*>(scene.launch.arguments) + parameter.offset;
      object.size = parameter.size;
    }
    return object;
  }

  void findSharedVirtualMemory(KernelObject& object, const std::byte* pointer) const {
    for (const auto& allocation : launch_.sharedVirtualMemory) {
      if (pointer < allocation->base || pointer > allocation->base + allocation->size) continue;
      object.base = allocation->base;
      object.size = allocation->size;
      object.allocation = allocation;
    }
  }

  std::shared_ptr<CpuExecutable> executable_;
  Launch launch_;
  Size3 groupSize_;
  BoundLaunch checked_;
  std::optional<checker::WorkItem> chosen_;
  std::optional<BoundLaunch> debuggable_;
};

}  // namespace

Work prepareCheckedRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device,
                       unsigned workers) {
  auto effects = std::make_shared<checker::Effects>(
      checker::Effects{.kind = checker::Effects::Kind::Launch, .kernel = launch.kernel.name});
  auto run = std::make_shared<CheckedRun>(std::move(executable), std::move(launch), device, workers);
  return {.run = [run = std::move(run), effects] { run->run(*effects); }, .effects = effects};
}

}  // namespace clarify::cpu
