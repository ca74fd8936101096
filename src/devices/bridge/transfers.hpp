#pragma once

#include "devices/bridge/session.hpp"
#include "runtime/operation.hpp"

namespace clarify::bridge {

/// The parameters that every clEnqueue* call has.
struct EnqueueParameters {
  cl_command_queue queue;
  cl_uint waitCount;
  const cl_event* waitList;
  cl_event* event;
};

/// Makes one call of the driver, with the session locked. Empty for a command that is left to the host.
using Enqueue = std::function<cl_int(const EnqueueParameters& where)>;

Enqueue prepareCopy(const Copy& copy, Session& session);
Enqueue prepareFill(const Fill& fill, Session& session);

}  // namespace clarify::bridge
