#pragma once

#include "devices/bridge/session.hpp"
#include "runtime/order.hpp"

namespace clarify::bridge {

/// The parameters that every clEnqueue* call has.
struct Slot {
  cl_command_queue queue;
  cl_uint waitCount;
  const cl_event* waitList;
  cl_event* event;
};

/// Makes one call of the driver, with the session locked. Empty for a command that is left to the host.
using Enqueue = std::function<cl_int(const Slot& slot)>;

Enqueue prepareCopy(const Order::Copy& copy, Session& session);
Enqueue prepareFill(const Order::Fill& fill, Session& session);

}  // namespace clarify::bridge
