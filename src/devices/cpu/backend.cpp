#include "devices/cpu/backend.hpp"

#include "report/publish.hpp"
#include "rules/programs.hpp"
#include "toolchain/program_binary.hpp"

namespace clarify::cpu {

Backend::Backend(const DeviceFacts& facts, const Options& options) : device_(facts, options), repairLimits_(facts) {
  repairLimits_.maxGroupSize = options.hostFacts.maxGroupSize;
  repairLimits_.maxItemSizes = options.hostFacts.maxItemSizes;
  repairLimits_.localMemory = options.hostFacts.localMemory;
}

void Backend::noteRepair(rules::Repair repair, const Report& refusal, const Launch& launch) {
  if (const std::lock_guard lock(mutex_); !noted_.emplace(launch.kernel.name, repair).second) return;
  Report report = rules::launchRepaired(repair, refusal, launch.kernel, device_.facts(), launch.range);
  if (!device_.facts().isBridged)
    report.notes.emplace_back("the real device would get this repair; the imitation runs the launch unchanged");
  publish(report);
}

Module rebuildBinary(std::string_view binary, Device& device) {
  Module stored = toolchain::readStoredModule(binary);
  BuildReply reply = device.build({.output = stored.kind, .units = std::move(stored.units)});
  if (!reply.module)
    rules::invalidBinary(format("its source does not build for {}", device.facts().name)).excerpt(reply.log).raise();
  return std::move(*reply.module);
}

}  // namespace clarify::cpu
