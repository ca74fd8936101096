#include "api/info.hpp"
#include "api/submission.hpp"
#include "report/process_record.hpp"
#include "rules/events.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::api {
namespace {

CreateObject createUserEvent(cl_context handle) {
  return {[context = resolve<Context>(handle, "context"), call = Call::current().name()] {
    auto event = std::make_shared<Event>(context);
    const Origin origin{call, CallSite::captureIfCheap()};
    context->notify(&Observer::userEventCreated, event->id(), origin);
    record::noteUserEventCreated(static_cast<uint64_t>(event->id()), origin.site);
    return event;
  }};
}

SetUserEvent setUserEventStatus(cl_event handle, cl_int status) {
  auto event = resolve<Event>(handle, "event");
  rules::checkIsUserEvent(event->type(), factsOf(*event).madeBy);
  rules::checkUserEventStatus(status);
  if (event->isFinished()) rules::userEventAlreadySet(event->status()).raise();
  return {std::move(event), status};
}

WaitForEvents waitForEvents(cl_uint count, const cl_event* events) {
  rules::checkRequiredList("event_list", static_cast<const void*>(events), "num_events", count);
  return {resolveEvents("event_list", events, count, CL_INVALID_EVENT, nullptr)};
}

auto setEventCallback(cl_event handle, cl_int trigger, void (*notify)(cl_event, cl_int, void*), void* userData) {
  const auto event = resolve<Event>(handle, "event");
  rules::requirePointer("pfn_notify", notify != nullptr);
  rules::checkCallbackStatus(trigger);
  return [=] { event->addCallback(trigger, [=](cl_int status) { notify(handle, status, userData); }); };
}

std::optional<Info> eventInfo(const Event& event, cl_uint query) {
  switch (query) {
    case CL_EVENT_COMMAND_QUEUE: return Info::handle(event.queue());
    case CL_EVENT_CONTEXT: return Info::handle(event.context().get());
    case CL_EVENT_COMMAND_TYPE: return Info::of<cl_command_type>(event.type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return Info::of<cl_int>(event.showToApplication(event.currentStatus()));
    case CL_EVENT_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(event));
    default: return std::nullopt;
  }
}

std::optional<Info> profilingInfo(const Event& event, cl_uint query) {
  if (query < CL_PROFILING_COMMAND_QUEUED || query > CL_PROFILING_COMMAND_COMPLETE) return std::nullopt;
  const auto* command = dynamic_cast<const Command*>(&event);
  rules::checkHasTimes(event.type(), command && command->isTimed(), event.currentStatus(), factsOf(event).madeBy);
  event.showToApplication(CL_COMPLETE);
  // Without child kernels, a command is complete when it ends.
  return Info::of<cl_ulong>(
      static_cast<const Command&>(event).time(std::min<cl_uint>(query, CL_PROFILING_COMMAND_END)));
}

}  // namespace

void SetUserEvent::operator()() const {
  event->context()->notify(&Observer::userEventSet, event->id());
  record::noteUserEventSet(static_cast<uint64_t>(event->id()));
  // Another thread may have set it since the call was validated.
  if (!event->advance(status)) rules::userEventAlreadySet(event->status()).raise();
}

void WaitForEvents::operator()() const {
  const TimedSpan span(timekeeperOf(*events.front()->context()), &Timekeeper::waitBegan, Call::current().name(),
                       nullptr, events);
  for (const auto& event : events) {
    if (event->queue()) event->queue()->flush();
  }
  for (const auto& event : events) event->wait(Call::current().name());
  cl_int earlierFailure = CL_SUCCESS;
  for (const auto& event : events) {
    if (event->queue()) earlierFailure = std::min(earlierFailure, event->queue()->takeFailure());
  }
  checkNoneFailed("event_list", events);
  rules::checkNoEarlierFailure(earlierFailure);
}

void addEventCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateUserEvent, createUserEvent);
  CLARIFY_ENTRY(clSetUserEventStatus, setUserEventStatus);
  CLARIFY_ENTRY(clWaitForEvents, waitForEvents);
  CLARIFY_ENTRY(clSetEventCallback, setEventCallback);
  CLARIFY_ENTRY(clRetainEvent, retain<Event, "event">);
  CLARIFY_ENTRY(clReleaseEvent, release<Event, "event">);
  CLARIFY_ENTRY(clGetEventInfo, getInfo<Event, "event", eventInfo>);
  CLARIFY_ENTRY(clGetEventProfilingInfo, getInfo<Event, "event", profilingInfo>);
}

}  // namespace clarify::api
