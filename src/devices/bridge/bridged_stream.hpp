#pragma once

#include "devices/bridge/driver_queue.hpp"

namespace clarify::bridge {

/// An in-order queue of the driver. It gets a command only when all that the command waits for is in that driver or
/// finished, so it never blocks on anything outside, and serves for an out-of-order queue too. With `leavesTransfers`,
/// it takes none from or to the application's memory.
std::shared_ptr<DriverQueue> openStream(std::shared_ptr<Session> session, bool isTimed,
                                        std::span<const cl_queue_properties> properties, bool leavesTransfers);

}  // namespace clarify::bridge
