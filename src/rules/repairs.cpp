#include "rules/repairs.hpp"

namespace clarify::rules {

bool isRepairable(const Report& refusal) {
  return refusal.rule == Rule::GroupExceedsDeviceLimit || refusal.rule == Rule::GroupExceedsKernelLimit ||
         refusal.rule == Rule::LocalMemoryExceeded;
}

std::optional<std::string> optionThatFits(const DeviceFacts& device, size_t items) {
  // A group's registers are handed out to four warps at a time, and in steps of eight.
  constexpr size_t kWarpsAtOnce = 4 * 32;
  constexpr size_t kStep = 8;
  constexpr size_t kMostRegisters = 248;
  if (device.vendorId != kNvidiaVendorId || items > device.maxGroupSize) return std::nullopt;
  const size_t registers = device.groupRegisters / roundUp(items, kWarpsAtOnce) / kStep * kStep;
  return format("-cl-nv-maxrregcount={}", std::min(registers, kMostRegisters));
}

std::vector<Repair> repairsFor(const Report& refusal, const KernelInfo& kernel, const DeviceFacts& device,
                               const NDRange& range) {
  std::vector<Repair> ways;
  if (range.local && !kernel.cooperates) ways.push_back(Repair::SmallerGroups);
  const bool isForRegisters = refusal.rule == Rule::GroupExceedsKernelLimit || refusal.rule == Rule::DriverRefused;
  if (range.local && isForRegisters && optionThatFits(device, volumeOf(*range.local))) ways.push_back(Repair::Rebuild);
  ways.push_back(Repair::Cpu);
  return ways;
}

Report launchRepaired(Repair way, const Report& refusal, const KernelInfo& kernel, const DeviceFacts& device,
                      const NDRange& range) {
  Report report{.rule = Rule::LaunchRepaired, .kernel = kernel.name, .notes = {"otherwise: " + refusal.message}};
  switch (way) {
    case Repair::SmallerGroups:
      report.message = format("'{}' runs on {} in smaller groups than it asks for", kernel.name, device.name);
      report.notes.emplace_back("its work-items do not cooperate, and they see the ids and sizes that it asks for");
      break;
    case Repair::Rebuild:
      report.message = format("'{}' runs on {} after a rebuild with {}", kernel.name, device.name,
                              *optionThatFits(device, volumeOf(*range.local)));
      report.notes.emplace_back("values that no longer fit in registers are kept in memory, which is slower");
      break;
    case Repair::Cpu:
      report.message = format("'{}' runs on Clarify's CPU device, and not on {}", kernel.name, device.name);
      report.notes.emplace_back("its data moves to the host and back, and rounding may differ");
      break;
  }
  if (!device.isBridged)
    report.notes.emplace_back("that is the way for the real device; its imitation runs the launch as it is");
  return report;
}

}  // namespace clarify::rules
