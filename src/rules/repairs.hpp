#pragma once

#include "rules/launches.hpp"

// Which launches --repair may run in another way, and what it says of them.

namespace clarify::rules {

/// In the order in which they are tried. Only `explain`, which has no CPU device, folds work-items.
enum class Repair : uint8_t { SmallerGroups, Rebuild, Folded, Cpu };

/// Whether the launch is refused for its group size, registers or local memory.
bool isRepairable(const Report& refusal);

/// The build option that makes the device's compiler fit a group of that size, if it has one.
std::optional<std::string> optionThatFits(const DeviceFacts& device, size_t items);

/// The ways that may help, if the device's own compiler agrees.
std::vector<Repair> repairsFor(const Report& refusal, const KernelInfo& kernel, const DeviceFacts& device,
                               const NDRange& range);

/// Source text after which work-items see groups of that size, whatever groups they run in.
std::string preludeForGroupsOf(const Size3& size);

/// Whether the driver's refusal may mean that the group lacks registers. An earlier kernel's crash gives that code too.
bool mayLackRegisters(const Report& refusal, const NDRange& range, size_t reportedLimit);
/// The refusal of a launch that is not repaired, because its context no longer works.
Refusal followsEarlierFailure(cl_int code, const KernelInfo& kernel, const DeviceFacts& device);

Report launchRepaired(Repair way, const Report& refusal, const KernelInfo& kernel, const DeviceFacts& device,
                      const NDRange& range);

}  // namespace clarify::rules
