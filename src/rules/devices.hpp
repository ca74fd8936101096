#pragma once

#include "rules/device_facts.hpp"
#include "rules/parameters.hpp"

namespace clarify::rules {

void checkDeviceType(cl_device_type type);
Refusal noMatchingDevice(cl_device_type type);
Refusal noGpu();

/// The size of each sub-device, for a partition that is equal or by counts.
std::vector<cl_uint> checkPartitionSizes(const cl_device_partition_property* properties, const DeviceFacts& device);
void checkIsDivisible(const DeviceFacts& device);
void checkAffinityDomain(cl_device_affinity_domain domain, cl_device_affinity_domain supported);

void checkQueueProperties(cl_command_queue_properties properties, bool hasSize, const DeviceFacts& device);

}  // namespace clarify::rules
