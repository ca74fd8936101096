#include "rules/command_buffers.hpp"

#include "rules/extension_calls.hpp"

namespace clarify::rules {

void checkHasCommandBuffers(const DeviceFacts& device) {
  if (!device.has(kCommandBufferExtension))
    unsupportedFeature("command buffers", "CL_DEVICE_EXTENSIONS", CL_INCOMPATIBLE_COMMAND_QUEUE_KHR).raise();
}

void checkOneQueue(size_t count) {
  if (count == 1) return;
  Refusal(Rule::CommandBufferQueue, CL_INVALID_VALUE, "num_queues is {}, but a command buffer has one queue", count)
      .note("more need cl_khr_command_buffer_multi_device")
      .help("make a command buffer for each queue")
      .raise();
}

Properties checkCommandBufferProperties(const cl_properties* list) {
  // Simultaneous use, mutability and synchronisation on the device, which further extensions define.
  constexpr cl_bitfield kDefinedFlags = 0x7;
  Properties properties =
      readProperties(list, {{CL_COMMAND_BUFFER_FLAGS_KHR, "CL_COMMAND_BUFFER_FLAGS_KHR"}}, CL_INVALID_VALUE);
  const cl_bitfield flags = properties.empty() ? 0 : properties.begin()->second;
  if (flags == 0) return properties;
  Refusal(Rule::BadProperty, flags & ~kDefinedFlags ? CL_INVALID_VALUE : CL_INVALID_PROPERTY,
          "CL_COMMAND_BUFFER_FLAGS_KHR is {:#x}, but cl_khr_command_buffer itself has no flags", flags)
      .note("since revision 0.9.8, a command buffer needs no flag to be enqueued again while it is pending")
      .help("pass 0, or NULL for properties")
      .raise();
}

Refusal otherDeviceThanRecorded(const DeviceFacts& given, const DeviceFacts& recorded) {
  return Refusal(Rule::CommandBufferQueue, CL_INVALID_DEVICE,
                 "queues[0] is on another device than the one that the command buffer was recorded for")
      .note("it is on {}, and the commands were recorded for {}", given.name, recorded.name)
      .help("record a command buffer for each device");
}

void checkRecordingParameters(bool namesQueue, const cl_properties* properties, bool wantsMutableHandle) {
  if (namesQueue) {
    Refusal(Rule::CommandBufferQueue, CL_INVALID_COMMAND_QUEUE, "command_queue is given, but must be NULL")
        .note("only cl_khr_command_buffer_multi_device lets a command name a queue")
        .help("pass NULL, which stands for the command buffer's own queue")
        .raise();
  }
  readProperties(properties, {}, CL_INVALID_VALUE);
  if (!wantsMutableHandle) return;
  Refusal(Rule::FeatureNotSupported, CL_INVALID_VALUE, "mutable_handle is given, but the command cannot be changed")
      .note("only cl_khr_command_buffer_mutable_dispatch lets a recorded launch be changed")
      .help("pass NULL, and record another command buffer for other arguments")
      .raise();
}

Refusal unknownSyncPoint(size_t index, cl_sync_point_khr value, size_t known) {
  return Refusal(Rule::UnknownSyncPoint, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                 "sync_point_wait_list[{}] is {}, which is no sync point of this command buffer", index, value)
      .note("its commands have returned {} sync points so far", known)
      .help("wait only for what an earlier clCommand* call on the same command buffer put in sync_point");
}

Refusal alreadyFinalized(const Origin& finalizedBy) {
  return Refusal(Rule::CommandBufferState, CL_INVALID_OPERATION, "command_buffer is already finalised")
      .note("that was done by {}", finalizedBy)
      .help("record all commands first and finalise once, or make another command buffer");
}

Refusal notFinalized() {
  return Refusal(Rule::CommandBufferState, CL_INVALID_OPERATION, "command_buffer is still being recorded")
      .help("call clFinalizeCommandBufferKHR before enqueueing it");
}

}  // namespace clarify::rules
