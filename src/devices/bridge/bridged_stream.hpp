#pragma once

#include "devices/bridge/session.hpp"
#include "runtime/stream.hpp"

namespace clarify::bridge {

/// An in-order queue of the driver. It gets a command only when all that the command waits for is in that driver or
/// finished, so it never blocks on anything outside, and serves for an out-of-order queue too.
std::shared_ptr<Stream> openStream(std::shared_ptr<Session> session, bool isTimed,
                                   std::span<const cl_queue_properties> properties);

}  // namespace clarify::bridge
