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

std::string preludeForGroupsOf(const Size3& size) {
  std::string text = format("#define CLARIFY_SIZE(d) (size_t)(d == 0 ? {} : d == 1 ? {} : d == 2 ? {} : 1)\n", size[0],
                            size[1], size[2]);
  text += R"(#define CLARIFY_PLACE(d) (get_global_id(d) - get_global_offset(d))
#define CLARIFY_QUERY static inline __attribute__((unused)) size_t
CLARIFY_QUERY clarify_local_id(uint d) { return CLARIFY_PLACE(d) % CLARIFY_SIZE(d); }
CLARIFY_QUERY clarify_group_id(uint d) { return CLARIFY_PLACE(d) / CLARIFY_SIZE(d); }
CLARIFY_QUERY clarify_num_groups(uint d) { return (get_global_size(d) - 1) / CLARIFY_SIZE(d) + 1; }
CLARIFY_QUERY clarify_enqueued_local_size(uint d) { return CLARIFY_SIZE(d); }
CLARIFY_QUERY clarify_local_size(uint d) {
  size_t rest = get_global_size(d) - clarify_group_id(d) * CLARIFY_SIZE(d);
  return rest < CLARIFY_SIZE(d) ? rest : CLARIFY_SIZE(d);
}
CLARIFY_QUERY clarify_local_linear_id(void) {
  return (clarify_local_id(2) * clarify_local_size(1) + clarify_local_id(1)) * clarify_local_size(0) + clarify_local_id(0);
}
#define reqd_work_group_size(x, y, z)
)";
  for (const char* query :
       {"local_id", "group_id", "num_groups", "enqueued_local_size", "local_size", "local_linear_id"})
    text += format("#undef get_{0}\n#define get_{0} clarify_{0}\n", query);
  return text;
}

bool mayLackRegisters(const Report& refusal, const NDRange& range, size_t reportedLimit) {
  return refusal.code == CL_OUT_OF_RESOURCES && refusal.rule == Rule::DriverRefused && range.local &&
         volumeOf(*range.local) > reportedLimit;
}

Refusal followsEarlierFailure(cl_int code, const KernelInfo& kernel, const DeviceFacts& device) {
  return Refusal(Rule::DriverRefused, code, "{} refused to launch '{}', and no longer runs any command of this context",
                 device.name, kernel.name)
      .note("likely cause: an earlier kernel accessed memory outside its buffers, or a watchdog stopped it")
      .note("--repair does not hide such a failure")
      .help("run the program under 'clarify check' to find that kernel");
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
    case Repair::Folded:
      report.message = format("'{}' runs on {} with several work-items folded into one", kernel.name, device.name);
      report.notes.emplace_back("they take turns between barriers, and see the ids and sizes that it asks for");
      break;
    case Repair::Cpu:
      report.message = format("'{}' runs on Clarify's CPU device, and not on {}", kernel.name, device.name);
      report.notes.emplace_back("its data moves to the host and back, and rounding may differ");
      break;
  }
  return report;
}

}  // namespace clarify::rules
