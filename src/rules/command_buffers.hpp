#pragma once

#include "report/newer_opencl.hpp"
#include "rules/device_facts.hpp"
#include "rules/parameters.hpp"

// The rules that cl_khr_command_buffer adds. A recorded command also has those of its direct form.

namespace clarify::rules {

void checkHasCommandBuffers(const DeviceFacts& device);
/// For the list of queues with which a command buffer is made or enqueued.
void checkOneQueue(size_t count);
Properties checkCommandBufferProperties(const cl_properties* list);
/// For the queue that takes the place of the one for which the commands were recorded.
Refusal otherDeviceThanRecorded(const DeviceFacts& given, const DeviceFacts& recorded);

/// For the parameters that every clCommand* call has, and that only further extensions give a use.
void checkRecordingParameters(bool namesQueue, const cl_properties* properties, bool wantsMutableHandle);
Refusal unknownSyncPoint(size_t index, cl_sync_point_khr value, size_t known);

Refusal alreadyFinalized(const Origin& finalizedBy);
Refusal notFinalized();

}  // namespace clarify::rules
