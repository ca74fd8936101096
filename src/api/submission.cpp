#include "api/submission.hpp"

#include "api/allocations.hpp"
#include "rules/buffers.hpp"
#include "rules/events.hpp"
#include "rules/images.hpp"
#include "runtime/operation_record.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::api {

EventList resolveEvents(const char* list, const cl_event* handles, size_t count, cl_int code, const Object* owner) {
  EventList events;
  for (size_t i = 0; i < count; ++i) {
    events.push_back(resolve<Event>(handles[i], {list, i}, code));
    requireSameContext(*events.back(), {list, i}, owner ? *owner : *events.front(),
                       owner ? ParameterName("command_queue") : ParameterName(list, 0));
  }
  return events;
}

void checkNoneFailed(const char* list, const EventList& events) {
  for (size_t i = 0; i < events.size(); ++i) {
    const cl_int status = events[i]->status();
    if (status < 0)
      rules::awaitedEventFailed(ParameterName(list, i).text(), factsOf(*events[i]).madeBy, status).raise();
  }
}

Copy hostTransfer(rules::HostAccess access, std::string_view parameter, Location object, Location host,
                  const Size3& region) {
  rules::requirePointer("ptr", host.start != nullptr);
  rules::checkHostBox("ptr", host.box, region);
  rules::checkHostAccess(parameter, object.owner->facts(), access);
  host.allocation = allocationAt(*object.owner->context(), "ptr", host.start, host.box.end(region));
  if (access == rules::HostAccess::Read) return {std::move(host), std::move(object), region};
  return {std::move(object), std::move(host), region};
}

Copy copyBetweenObjects(Location to, Location from, const Size3& region) {
  if (&to.owner->root() == &from.owner->root()) {
    rules::checkNoOverlap(from.owner->inRoot(from.box), to.owner->inRoot(to.box), region);
  }
  return {std::move(to), std::move(from), region};
}

Submission::Submission(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS)
    : queue_(resolve<Queue>(queue, "command_queue")), event_(event) {
  rules::checkOptionalList("event_wait_list", static_cast<const void*>(waitList), "num_events_in_wait_list", waitCount,
                           CL_INVALID_EVENT_WAIT_LIST);
  waitList_ = resolveEvents("event_wait_list", waitList, waitCount, CL_INVALID_EVENT_WAIT_LIST, queue_.get());
}

std::shared_ptr<Memory> Submission::memory(cl_mem handle, ParameterName parameter) const {
  auto memory = resolve<Memory>(handle, parameter);
  requireSameContext(*memory, parameter, *queue_, "command_queue");
  return memory;
}

std::shared_ptr<Memory> Submission::buffer(cl_mem handle, ParameterName parameter) const {
  auto buffer = memory(handle, parameter);
  rules::checkIsBuffer(parameter.name, buffer->facts());
  rules::checkSubBufferAlignment(parameter.name, buffer->facts().rootOffset, std::array{&device().facts()});
  return buffer;
}

std::shared_ptr<Memory> Submission::image(cl_mem handle, ParameterName parameter) const {
  auto image = memory(handle, parameter);
  rules::checkIsImage(parameter.name, image->facts());
  rules::checkImageOn(image->facts(), device().facts());
  return image;
}

EnqueueMap Submission::mapCommand(cl_command_type type, const Location& location, const Size3& region,
                                  cl_map_flags flags, cl_bool blocking) {
  const auto& [start, box, owner, allocation] = location;
  const Mapping mapping{owner.get(), start ? start + box.offset : nullptr, owner->inRoot(box), region,
                        rules::mapWrites(flags)};
  owner->storage().mappings.checkNew(mapping);
  return {command(type, Map{owner, mapping, !(flags & CL_MAP_WRITE_INVALIDATE_REGION)}, blocking)};
}

void complete(Operation& operation, const Context& context) {
  operation.origin.call = Call::current().name();
  operation.origin.site = context.isObserved() ? CallSite::capture() : captureSiteFor(operation);
  if (context.isObserved() || context.isBridged() || !operation.as<Launch>())
    operation.accesses = accessesOf(operation.action);
}

void Enqueue::operator()() {
  const char* call = Call::current().name();
  complete(*operation, *queue->context());
  if (!event && waitList.empty() && queue->tryJoin(*operation)) return;
  const TimedSpan span(queue->device()->options().timekeeper, &Timekeeper::enqueueBegan, *queue, *operation, waitList,
                       isBlocking);
  const std::shared_ptr<Command> command =
      queue->enqueue(std::move(operation), waitList, event != nullptr, isBlocking, span.ticket());
  if (isBlocking) {
    const cl_int status = command->wait(call);
    const cl_int earlierFailure = queue->takeFailure();
    if (status < 0) {
      checkNoneFailed("event_wait_list", waitList);
      rules::awaitedEventFailed("the command", {call}, status).raise();
    }
    rules::checkNoEarlierFailure(earlierFailure);
  }
  if (event) *event = static_cast<cl_event>(handOut(command));
}

void* EnqueueMap::operator()() {
  const Map map = *operation->as<Map>();
  MappingTable& mappings = map.memory->storage().mappings;
  mappings.add(map.mapping);
  try {
    Enqueue::operator()();
  } catch (const std::exception&) {
    mappings.remove(map.mapping.object, map.mapping.pointer);
    throw;
  }
  return const_cast<void*>(map.mapping.pointer);
}

}  // namespace clarify::api
