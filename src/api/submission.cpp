#include "api/submission.hpp"

#include "rules/buffers.hpp"
#include "rules/events.hpp"
#include "rules/images.hpp"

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

void waitForAll(const char* list, const EventList& events) {
  for (const auto& event : events) {
    if (event->queue()) event->queue()->flush();
  }
  if (!Rehearsal::current()) std::ranges::for_each(events, &Event::wait);
  cl_int earlierFailure = CL_SUCCESS;
  for (const auto& event : events) {
    if (event->queue()) earlierFailure = std::min(earlierFailure, event->queue()->takeFailure());
  }
  for (size_t i = 0; i < events.size(); ++i) {
    const cl_int status = events[i]->status();
    if (status < 0)
      rules::awaitedEventFailed(ParameterName(list, i).text(), factsOf(*events[i]).madeBy, status).raise();
  }
  rules::checkNoEarlierFailure(earlierFailure);
}

Work hostTransfer(rules::HostAccess access, std::string_view parameter, Place object, Place host, const Size3& region) {
  rules::requirePointer("ptr", host.start != nullptr);
  rules::checkHostBox("ptr", host.box, region);
  rules::checkHostAccess(parameter, object.owner->facts(), access);
  if (access == rules::HostAccess::Read) return copyWork(std::move(host), std::move(object), region);
  return copyWork(std::move(object), std::move(host), region);
}

Work copyBetweenObjects(Place to, Place from, const Size3& region) {
  if (to.owner->facts().root == from.owner->facts().root) {
    rules::checkNoOverlap(from.owner->inRoot(from.box), to.owner->inRoot(to.box), region);
  }
  return copyWork(std::move(to), std::move(from), region);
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

void Submission::enqueue(cl_command_type type, Work work, cl_bool blocking) const {
  if (Rehearsal::current()) {
    if (blocking) waitForAll("event_wait_list", waitList_);
    if (event_) *event_ = static_cast<cl_event>(handOut(std::make_shared<Command>(queue_, type, Work(), true)));
    return;
  }
  const auto command = std::make_shared<Command>(queue_, type, std::move(work), event_ != nullptr);
  if (queue_->trace())
    command->startTrace({Call::current().name(), CallSite::capture()}, waitList_, blocking != CL_FALSE);
  queue_->add(command, waitList_);
  command->start(blocking != CL_FALSE);
  if (blocking) {
    const cl_int status = command->wait();
    const cl_int earlierFailure = queue_->takeFailure();
    if (status < 0) {
      waitForAll("event_wait_list", waitList_);
      rules::awaitedEventFailed("the command", {Call::current().name()}, status).raise();
    }
    rules::checkNoEarlierFailure(earlierFailure);
  }
  if (event_) *event_ = static_cast<cl_event>(handOut(command));
}

void* Submission::enqueueMap(cl_command_type type, const std::shared_ptr<Memory>& memory, const Box& box,
                             const Size3& region, cl_map_flags flags, cl_bool blocking) const {
  void* pointer = memory->data() + box.offset;
  const Mapping mapping{memory.get(), pointer, memory->inRoot(box), region, rules::mapWrites(flags)};
  memory->mappings().add(mapping);
  try {
    enqueue(type, mapWork(memory, mapping, !(flags & CL_MAP_WRITE_INVALIDATE_REGION)), blocking);
  } catch (const std::exception&) {
    memory->mappings().remove(memory.get(), pointer);
    throw;
  }
  return pointer;
}

}  // namespace clarify::api
