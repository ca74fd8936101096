#pragma once

#include "api/handles.hpp"

namespace clarify::api {

/// The three parameters that end every clEnqueue* call.
#define CLARIFY_EVENT_PARAMETERS cl_uint waitCount, const cl_event *waitList, cl_event *event
#define CLARIFY_EVENT_ARGUMENTS waitCount, waitList, event

/// Resolves a list of events, which must share the context of `owner`, or else of the first of them.
EventList resolveEvents(const char* list, const cl_event* handles, size_t count, cl_int code, const Object* owner);

/// Refuses a call that waits for the events if one of them has failed. `list` is the parameter that names them.
void checkNoneFailed(const char* list, const EventList& events);

/// Adds the origin and the accesses to the operation of the call that this thread is in.
void complete(Operation& operation, const Context& context);

/// The commit of a map call. The mapping is undone if the command is refused.
struct EnqueueMap : Enqueue {
  void* operator()();
};

/// Validates what all commands have in common: a queue, a wait list, and perhaps an event to give back.
class Submission {
 public:
  Submission(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS);

  const Queue& queue() const { return *queue_; }
  Device& device() const { return *queue_->device(); }

  /// These must be in the queue's context, and usable on its device.
  std::shared_ptr<Memory> memory(cl_mem handle, ParameterName parameter) const;
  std::shared_ptr<Memory> buffer(cl_mem handle, ParameterName parameter) const;
  std::shared_ptr<Memory> image(cl_mem handle, ParameterName parameter) const;

  /// These give the commit, and leave the submission empty.
  template <class Kind>
  Enqueue command(cl_command_type type, Kind&& action, cl_bool blocking = CL_FALSE) {
    auto operation = std::make_shared<Operation>(type, Origin(), std::forward<Kind>(action));
    return {std::move(queue_), std::move(waitList_), event_, blocking != CL_FALSE, std::move(operation)};
  }
  EnqueueMap mapCommand(cl_command_type type, const Location& location, const Size3& region, cl_map_flags flags,
                        cl_bool blocking);

 private:
  std::shared_ptr<Queue> queue_;
  EventList waitList_;
  cl_event* event_;
};

/// Copies between a memory object, which `parameter` names, and the host's `ptr`, if the object allows it.
Copy hostTransfer(rules::HostAccess access, std::string_view parameter, Location object, Location host,
                  const Size3& region);
/// Refuses a copy whose two sides overlap.
Copy copyBetweenObjects(Location to, Location from, const Size3& region);

}  // namespace clarify::api
