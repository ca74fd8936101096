#include "api/info.hpp"
#include "api/recording.hpp"
#include "api/vendor_calls.hpp"
#include "rules/devices.hpp"
#include "rules/events.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::api {
namespace {

/// Another driver gets the hints, and may refuse them.
rules::Properties readProperties(const cl_queue_properties* list, const DeviceFacts& device) {
  constexpr rules::PropertyName kFlags{CL_QUEUE_PROPERTIES, "CL_QUEUE_PROPERTIES"};
  constexpr rules::PropertyName kSize{CL_QUEUE_SIZE, "CL_QUEUE_SIZE"};
  if (!device.isBridged) return rules::readProperties(list, {kFlags, kSize}, CL_INVALID_VALUE);
  return rules::readProperties(list,
                               {kFlags,
                                kSize,
                                {CL_QUEUE_PRIORITY_KHR, "CL_QUEUE_PRIORITY_KHR"},
                                {CL_QUEUE_THROTTLE_KHR, "CL_QUEUE_THROTTLE_KHR"}},
                               CL_INVALID_VALUE);
}

CreateObject makeQueue(cl_context contextHandle, cl_device_id deviceHandle, cl_command_queue_properties flags,
                       const cl_queue_properties* list) {
  const auto context = resolve<Context>(contextHandle, "context");
  resolveDeviceIn(context->devices(), "context", deviceHandle, "device");
  const auto device = resolve<Device>(deviceHandle, "device");
  const rules::Properties properties = readProperties(list, device->facts());
  if (properties.contains(CL_QUEUE_PROPERTIES)) flags = properties.at(CL_QUEUE_PROPERTIES);
  rules::checkQueueProperties(flags, properties.contains(CL_QUEUE_SIZE), device->facts());
  return {
      [=, kept = copyOfProperties(list, properties)] { return std::make_shared<Queue>(context, device, flags, kept); }};
}

CreateObject createQueue(cl_context context, cl_device_id device, cl_command_queue_properties flags) {
  return makeQueue(context, device, flags, nullptr);
}

CreateObject createQueueWithProperties(cl_context context, cl_device_id device, const cl_queue_properties* list) {
  return makeQueue(context, device, 0, list);
}

std::optional<Info> queueInfo(const Queue& queue, cl_uint query) {
  switch (query) {
    case CL_QUEUE_CONTEXT: return Info::handle(queue.context().get());
    case CL_QUEUE_DEVICE: return Info::handle(queue.device().get());
    case CL_QUEUE_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(queue));
    case CL_QUEUE_PROPERTIES: return Info::of<cl_command_queue_properties>(queue.properties());
    case CL_QUEUE_PROPERTIES_ARRAY: return Info::list(queue.propertyList());
    case CL_QUEUE_DEVICE_DEFAULT: return Info::handle(nullptr);
    case CL_QUEUE_SIZE: rules::unknownQuery(query, CL_INVALID_COMMAND_QUEUE).raise();
    default: return std::nullopt;
  }
}

auto flush(cl_command_queue handle) {
  return [queue = resolve<Queue>(handle, "command_queue")] { queue->flush(); };
}

auto finish(cl_command_queue handle) {
  return [queue = resolve<Queue>(handle, "command_queue")] {
    const TimedSpan span(timekeeperOf(*queue->context()), &Timekeeper::waitBegan, "clFinish", queue.get(), EventList());
    queue->finish();
    rules::checkNoEarlierFailure(queue->takeFailure());
  };
}

struct FlushAndRelease : Release {
  void operator()() const {
    static_cast<const Queue&>(*object).flush();
    Release::operator()();
  }
};

FlushAndRelease releaseQueue(cl_command_queue queue) { return {release<Queue, "command_queue">(queue)}; }

template <cl_command_type kType>
Enqueue enqueueOrdering(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS) {
  return Submission(queue, CLARIFY_EVENT_ARGUMENTS).command(kType, NoAction());
}

Enqueue enqueueMarker(cl_command_queue queue, cl_event* event) {
  Submission submission(queue, 0, nullptr, event);
  rules::requirePointer("event", event != nullptr);
  return submission.command(CL_COMMAND_MARKER, NoAction());
}

Enqueue enqueueBarrier(cl_command_queue queue) {
  return enqueueOrdering<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr);
}

Enqueue enqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event* events) {
  const auto queue = resolve<Queue>(handle, "command_queue");
  rules::checkRequiredList("event_list", static_cast<const void*>(events), "num_events", count);
  resolveEvents("event_list", events, count, CL_INVALID_EVENT, queue.get());
  return enqueueOrdering<CL_COMMAND_BARRIER>(handle, count, events, nullptr);
}

}  // namespace

void* queueCreatorOfExtension() {
  return reinterpret_cast<void*>(Boundary<decltype(&clCreateCommandQueueWithPropertiesKHR), createQueueWithProperties,
                                          "clCreateCommandQueueWithPropertiesKHR", 120>::validateAndCommit);
}

void addQueueCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateCommandQueue, createQueue);
  CLARIFY_ENTRY(clCreateCommandQueueWithProperties, createQueueWithProperties);
  CLARIFY_ENTRY(clRetainCommandQueue, retain<Queue, "command_queue">);
  CLARIFY_ENTRY(clReleaseCommandQueue, releaseQueue);
  CLARIFY_ENTRY(clGetCommandQueueInfo, getInfo<Queue, "command_queue", queueInfo>);
  CLARIFY_ENTRY(clFlush, flush);
  CLARIFY_ENTRY(clFinish, finish);
  CLARIFY_ENTRY(clEnqueueMarkerWithWaitList, enqueueOrdering<CL_COMMAND_MARKER>);
  CLARIFY_ENTRY(clEnqueueBarrierWithWaitList, enqueueOrdering<CL_COMMAND_BARRIER>);
  CLARIFY_ENTRY(clEnqueueMarker, enqueueMarker);
  CLARIFY_ENTRY(clEnqueueBarrier, enqueueBarrier);
  CLARIFY_ENTRY(clEnqueueWaitForEvents, enqueueWaitForEvents);
  CLARIFY_EXTENSION_ENTRY(clCommandBarrierWithWaitListKHR, kRecorded<enqueueOrdering<CL_COMMAND_BARRIER>>);
}

}  // namespace clarify::api
