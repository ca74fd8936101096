#include "devices/bridge/executable.hpp"

#include "devices/vendor/health.hpp"
#include "rules/other_drivers.hpp"

namespace clarify::bridge {
namespace {

std::vector<rules::ArgumentFacts> factsOf(const Launch& launch) {
  std::vector<rules::ArgumentFacts> facts;
  facts.reserve(launch.arguments.size());
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    facts.push_back(factsOf(launch.arguments[i], launch.kernel.parameters[i]));
  return facts;
}

}  // namespace

BridgedExecutable::BridgedExecutable(std::shared_ptr<const Module> module, std::shared_ptr<Session> session,
                                     cpu::Backend& fallback)
    : module_(std::move(module)), session_(std::move(session)), fallback_(fallback) {
  for (const KernelInfo& info : module_->kernels)
    kernels_.push_back(
        std::make_shared<DriverKernel>(*session_, static_cast<cl_program>(module_->vendorProgram.get()), info));
}

/// Says why the driver refused a launch. The limits that drivers understate are checked only now.
Refusal BridgedExecutable::explain(cl_int code, const Launch& launch) const {
  try {
    rules::checkResources(launch.kernel, deviceFacts(), factsOf(launch));
  } catch (const Refusal& refusal) {
    return {refusal.report(), code};
  }
  Refusal refusal =
      rules::driverRefusedLaunch(code, launch.kernel, deviceFacts(), launch.range, reportedLimit(launch.kernel));
  if (refusal.report().rule == Rule::DriverRefused) refusal.note("the driver is {}", session_->cl().path);
  return refusal;
}

BridgedExecutable::RepairKey BridgedExecutable::keyOf(const Launch& launch) {
  return {&launch.kernel, launch.range.local, rules::localMemoryUse(launch.kernel, factsOf(launch))};
}

bool BridgedExecutable::launch(const Launch& launch, const Sender& send) {
  const bool mayRepair = fallback_.device().options().repairs;
  if (mayRepair) {
    std::unique_lock lock(mutex_);
    if (const auto known = repairs_.empty() ? repairs_.end() : repairs_.find(keyOf(launch)); known != repairs_.end()) {
      lock.unlock();
      const auto& [repair, kernel] = known->second;
      if (!kernel && mayNeedDriver(launch)) explain(CL_INVALID_WORK_GROUP_SIZE, launch).raise();
      if (!kernel) requireWorkingContext(launch);
      if (kernel) session_->check("a repaired launch", send(kernel->prepare(launch, repair == rules::Repair::Rebuild)));
      return kernel != nullptr;
    }
  }
  if (launch.refusal) return repair(launch, *launch.refusal, send);
  const cl_int code = send(kernelOf(launch.kernel)->prepare(launch, /*keepsGroups=*/true));
  if (code == CL_SUCCESS) return true;
  const Refusal refusal = explain(code, launch);
  const bool lacksRegisters = rules::mayLackRegisters(refusal.report(), launch.range, reportedLimit(launch.kernel));
  if (!mayRepair || !(lacksRegisters || rules::isRepairable(refusal.report()))) refusal.raise();
  return repair(launch, refusal.report(), send);
}

/// The CPU would run a launch even after an earlier kernel has crashed, and so hide that.
void BridgedExecutable::requireWorkingContext(const Launch& launch) const {
  const auto held = session_->lock();
  if (const cl_int code = vendor::tryContext(session_->cl(), session_->context(), session_->device()))
    rules::followsEarlierFailure(code, launch.kernel, deviceFacts()).raise();
}

bool BridgedExecutable::repair(const Launch& launch, const Report& refusal, const Sender& send) {
  requireWorkingContext(launch);
  for (const rules::Repair repair : rules::repairsFor(refusal, launch.kernel, deviceFacts(), launch.range)) {
    if (repair == rules::Repair::Cpu && mayNeedDriver(launch))
      Refusal(refusal, refusal.code).note("--repair cannot help, since the CPU cannot reach the device's USM").raise();
    const KnownRepair known{repair, repair == rules::Repair::Cpu ? nullptr : kernelFor(repair, launch)};
    const bool works =
        repair == rules::Repair::Cpu
            ? !module_->bitcode.empty() && module_->globalVariableBytes == 0
            : known.kernel && send(known.kernel->prepare(launch, repair == rules::Repair::Rebuild)) == CL_SUCCESS;
    if (!works) continue;
    fallback_.noteRepair(repair, refusal, launch);
    const std::lock_guard lock(mutex_);
    repairs_.emplace(keyOf(launch), known);
    return known.kernel != nullptr;
  }
  Refusal(refusal, refusal.code)
      .note("--repair cannot help, since {}", module_->bitcode.empty()
                                                  ? "Clarify's compiler does not see the same program as the driver's"
                                                  : "another build would not share the program's variables")
      .raise();
}

std::shared_ptr<DriverKernel> BridgedExecutable::kernelFor(rules::Repair repair, const Launch& launch) const {
  const KernelInfo& kernel = launch.kernel;
  const Size3& size = *launch.range.local;
  const bool shrinks = repair == rules::Repair::SmallerGroups;
  if (shrinks && !kernel.observesGroups && kernel.requiredGroupSize[0] == 0) return kernelOf(kernel);
  if (module_->globalVariableBytes != 0) return nullptr;
  const Amendment amendment = shrinks ? Amendment{.prelude = rules::preludeForGroupsOf(size)}
                                      : Amendment{.option = *rules::optionThatFits(deviceFacts(), volumeOf(size))};
  const DriverBuild build = buildInDriver(*session_, ModuleKind::Executable, module_->units, amendment);
  return build.program ? std::make_shared<DriverKernel>(*session_, build.program.get(), kernel) : nullptr;
}

const std::shared_ptr<Executable>& BridgedExecutable::onCpu() {
  return onCpu_.get([&] { return fallback_.device().load(module_); });
}

void BridgedExecutable::runOnCpu(Launch launch) {
  launch.executable = onCpu();
  fallback_.device().prepareLaunch(launch)->run();
}

}  // namespace clarify::bridge
