#pragma once

#include "rules/launches.hpp"

// Which launches --repair may run in another way, and what it says of them.

namespace clarify::rules {

/// In the order in which they are tried.
enum class Repair : uint8_t { SmallerGroups, Rebuild, Cpu };

/// Whether the launch is refused for its group size, registers or local memory.
bool isRepairable(const Report& refusal);

/// The build option that makes the device's compiler fit a group of that size, if it has one.
std::optional<std::string> optionThatFits(const DeviceFacts& device, size_t items);

/// The ways that may help, if the device's own compiler agrees.
std::vector<Repair> repairsFor(const Report& refusal, const KernelInfo& kernel, const DeviceFacts& device,
                               const NDRange& range);

Report launchRepaired(Repair way, const Report& refusal, const KernelInfo& kernel, const DeviceFacts& device,
                      const NDRange& range);

}  // namespace clarify::rules
