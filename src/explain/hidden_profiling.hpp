#pragma once

#include <functional>

#include "explain/tracking.hpp"

// A timeline needs profiling in every queue of the driver, and an event for every command. The application must not be
// able to tell. A function with an Outcome stands in for one call, which its last parameter makes on the driver.

namespace clarify::explain {

Outcome createProfiledQueue(cl_command_queue_properties flags,
                            const std::function<Outcome(cl_command_queue_properties)>& call);
Outcome createProfiledQueue(const cl_queue_properties* list,
                            const std::function<Outcome(const cl_queue_properties*)>& call);

Outcome setQueueProperty(cl_command_queue queue, cl_command_queue_properties flags, bool enables,
                         cl_command_queue_properties* old,
                         const std::function<Outcome(cl_command_queue_properties)>& call);

/// Whether the queue has profiling only for the timeline.
bool isProfilingHidden(cl_command_queue queue);
/// Turns such a queue's profiling off or on again. The driver must have OpenCL 1.0's clSetCommandQueueProperty.
void pauseProfiling(cl_command_queue queue, bool pauses);

/// The last four parameters of a query.
struct Query {
  cl_uint name;
  size_t capacity;
  void* value;
  size_t* size;
};

Outcome queryQueue(cl_command_queue queue, const Query& query, const std::function<Outcome()>& call);
Outcome queryEvent(cl_event event, const Query& query, const std::function<Outcome()>& call);
Outcome queryProfiling(cl_event event, const std::function<Outcome()>& call);

}  // namespace clarify::explain
