// cl_khr_command_buffer. Each clCommand* call is entered in the table beside its direct form.

#include "runtime/command_buffer.hpp"

#include "api/allocations.hpp"
#include "api/info.hpp"
#include "api/recording.hpp"
#include "rules/command_buffers.hpp"
#include "rules/usm.hpp"

namespace clarify::api {
namespace {

CreateObject createCommandBuffer(cl_uint count, const cl_command_queue* queues, const cl_properties* list) {
  rules::checkRequiredList("queues", static_cast<const void*>(queues), "num_queues", count);
  rules::checkOneQueue(count);
  auto queue = resolve<Queue>(queues[0], {"queues", 0});
  rules::checkHasCommandBuffers(queue->device()->facts());
  const rules::Properties properties = rules::checkCommandBufferProperties(list);
  return CreateObject::of(std::make_shared<CommandBuffer>(std::move(queue), copyOfProperties(list, properties)));
}

FinalizeCommandBuffer finalize(cl_command_buffer_khr handle) {
  auto buffer = resolve<CommandBuffer>(handle, "command_buffer");
  buffer->checkIsRecording();
  return {std::move(buffer), currentOrigin()};
}

std::optional<Info> commandBufferInfo(const CommandBuffer& buffer, cl_uint query) {
  switch (query) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return Info::of<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return Info::handle(buffer.queue().get());
    case CL_COMMAND_BUFFER_CONTEXT_KHR: return Info::handle(buffer.context().get());
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return Info::of<cl_uint>(referenceCount(buffer));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return Info::list(buffer.properties());
    case CL_COMMAND_BUFFER_STATE_KHR:
      return Info::of<cl_uint>(buffer.isFinalized() ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
                                                    : CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    default: return std::nullopt;
  }
}

/// A recorded operation keeps its allocations alive, so one that has been freed since is known for certain.
std::shared_ptr<const Operation> withLiveAllocations(std::shared_ptr<const Operation> recorded, Context& context) {
  const Allocation* freed = nullptr;
  forEachAllocation(*recorded, [&](const Allocation& allocation) {
    if (allocation.isFreed) freed = &allocation;
  });
  if (!freed) return recorded;
  if (!recorded->as<Launch>()) {
    const std::optional<SvmHeap::Freed> known = context.svm().findFreed(freed->data);
    rules::freedAllocation(format("the command from {}", recorded->origin), known ? known->facts : freed->facts)
        .raise();
  }
  // A kernel may have a pointer that it does not use, so that is left to the checks in the kernel.
  if (!context.isObserved()) return recorded;
  auto renewed = std::make_shared<Operation>(*recorded);
  Launch& launch = std::get<Launch>(renewed->action);
  const auto isFreed = [](const std::shared_ptr<Allocation>& allocation) { return allocation && allocation->isFreed; };
  std::erase_if(launch.declaredAllocations, isFreed);
  for (Argument& argument : launch.arguments) {
    if (isFreed(argument.svm)) argument.svm.reset();
  }
  return renewed;
}

struct EnqueueCommandBuffer : Enqueue {
  void operator()() {
    complete(*operation, *queue->context());
    steps.front().operation = steps.back().operation = operation;
    const std::shared_ptr<Command> last = queue->enqueueAsOne(steps, waitList, event != nullptr);
    if (event) *event = static_cast<cl_event>(handOut(last));
  }

  std::vector<Step> steps;
};

cl_command_queue chooseQueue(const CommandBuffer& buffer, cl_uint count, const cl_command_queue* queues) {
  rules::checkOptionalList("queues", static_cast<const void*>(queues), "num_queues", count);
  if (count == 0) return static_cast<cl_command_queue>(buffer.queue()->handle());
  rules::checkOneQueue(count);
  const auto queue = resolve<Queue>(queues[0], {"queues", 0});
  requireSameContext(*queue, {"queues", 0}, buffer, "command_buffer");
  if (queue->device() != buffer.queue()->device())
    rules::otherDeviceThanRecorded(queue->device()->facts(), buffer.queue()->device()->facts()).raise();
  return queues[0];
}

EnqueueCommandBuffer enqueueCommandBuffer(cl_uint count, const cl_command_queue* queues, cl_command_buffer_khr handle,
                                          CLARIFY_EVENT_PARAMETERS) {
  const auto buffer = resolve<CommandBuffer>(handle, "command_buffer");
  if (!buffer->isFinalized()) rules::notFinalized().raise();
  Submission submission(chooseQueue(*buffer, count, queues), CLARIFY_EVENT_ARGUMENTS);
  std::vector<Step> steps = buffer->steps();
  for (Step& step : steps) {
    if (step.operation && !buffer->context()->svm().isUnused())
      step.operation = withLiveAllocations(std::move(step.operation), *buffer->context());
  }
  return {submission.command(CL_COMMAND_COMMAND_BUFFER_KHR, NoAction()), std::move(steps)};
}

}  // namespace

RecordCommand checkRecording(cl_command_buffer_khr handle, cl_command_queue queue, const cl_properties* properties,
                             cl_uint waitCount, const cl_sync_point_khr* waitList, cl_sync_point_khr* syncPoint,
                             const cl_mutable_command_khr* mutableHandle) {
  auto buffer = resolve<CommandBuffer>(handle, "command_buffer");
  buffer->checkIsRecording();
  rules::checkRecordingParameters(queue != nullptr, properties, mutableHandle != nullptr);
  rules::checkOptionalList("sync_point_wait_list", waitList, "num_sync_points_in_wait_list", waitCount,
                           CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  std::vector<size_t> awaited = buffer->stepsOf({waitList, waitCount});
  return {std::move(buffer), std::move(awaited), syncPoint};
}

cl_command_queue queueOf(const RecordCommand& commit) {
  return static_cast<cl_command_queue>(commit.buffer->queue()->handle());
}

void RecordCommand::operator()() {
  // Sync points are unique in the process, so that one of another command buffer is noticed.
  static std::atomic<cl_sync_point_khr> count;
  const auto name = syncPoint ? std::optional(++count) : std::nullopt;
  complete(*operation, *buffer->context());
  buffer->record(std::move(operation), std::move(awaited), name);
  if (name) *syncPoint = *name;
}

void FinalizeCommandBuffer::operator()() const { buffer->finalize(call); }

void addCommandBufferCalls(cl_icd_dispatch& /*table*/) {
  CLARIFY_EXTENSION_ENTRY(clCreateCommandBufferKHR, createCommandBuffer);
  CLARIFY_EXTENSION_ENTRY(clRetainCommandBufferKHR, retain<CommandBuffer, "command_buffer">);
  CLARIFY_EXTENSION_ENTRY(clReleaseCommandBufferKHR, release<CommandBuffer, "command_buffer">);
  CLARIFY_EXTENSION_ENTRY(clFinalizeCommandBufferKHR, finalize);
  CLARIFY_EXTENSION_ENTRY(clGetCommandBufferInfoKHR, getInfo<CommandBuffer, "command_buffer", commandBufferInfo>);
  CLARIFY_EXTENSION_ENTRY(clEnqueueCommandBufferKHR, enqueueCommandBuffer);
}

}  // namespace clarify::api
