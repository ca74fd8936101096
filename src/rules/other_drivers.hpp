#pragma once

#include "rules/launches.hpp"

// What can be said when another driver refuses a call that the rules allow.

namespace clarify::rules {

Refusal driverRefused(std::string_view call, cl_int code);
/// For a driver whose devices Clarify offers as its own. `what` is a call or a command.
Refusal driverFailed(std::string_view driver, std::string_view device, std::string_view what, cl_int code);
Report driverUnavailable(std::string_view driver, std::string_view reason);
/// `reportedLimit` is the kernel's CL_KERNEL_WORK_GROUP_SIZE. NVIDIA runs groups far beyond it, so it is blamed only if
/// the driver has blamed the group.
Refusal driverRefusedLaunch(cl_int code, const KernelInfo& kernel, const DeviceFacts& device, const NDRange& range,
                            size_t reportedLimit);

/// Some linkers name a function that is never defined, but not its place. Gives the call of each such function.
std::vector<SourcePlace> undefinedCallsIn(std::string_view source, std::string_view log);

}  // namespace clarify::rules
