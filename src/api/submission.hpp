#pragma once

#include "api/handles.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue.hpp"
#include "runtime/transfers.hpp"

namespace clarify::api {

/// The three parameters that end every clEnqueue* call.
#define CLARIFY_EVENT_PARAMETERS cl_uint waitCount, const cl_event *waitList, cl_event *event
#define CLARIFY_EVENT_ARGUMENTS waitCount, waitList, event

/// Resolves a list of events, which must share the context of `owner`, or else of the first of them.
EventList resolveEvents(const char* list, const cl_event* handles, size_t count, cl_int code, const Object* owner);

/// What all commands have in common: a queue, a wait list, and perhaps an event to give back.
class Submission {
 public:
  Submission(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS);

  const Queue& queue() const { return *queue_; }
  Device& device() const { return *queue_->device(); }

  /// These must be in the queue's context, and usable on its device.
  std::shared_ptr<Memory> memory(cl_mem handle, ParameterName parameter) const;
  std::shared_ptr<Memory> buffer(cl_mem handle, ParameterName parameter) const;
  std::shared_ptr<Memory> image(cl_mem handle, ParameterName parameter) const;

  void enqueue(cl_command_type type, Work work, cl_bool blocking = CL_FALSE) const;
  /// The mapping is undone if the command is refused.
  void* enqueueMap(cl_command_type type, const std::shared_ptr<Memory>& memory, const Box& box, const Size3& region,
                   cl_map_flags flags, cl_bool blocking) const;

 private:
  std::shared_ptr<Queue> queue_;
  EventList waitList_;
  cl_event* event_;
};

/// Copies between a memory object, which `parameter` names, and the host's `ptr`, if the object allows it.
Work hostTransfer(rules::HostAccess access, std::string_view parameter, Place object, Place host, const Size3& region);
/// Refuses a copy whose two sides overlap.
Work copyBetweenObjects(Place to, Place from, const Size3& region);

/// Waits for all the events, and refuses the call if one failed.
void waitForAll(const char* list, const EventList& events);

}  // namespace clarify::api
