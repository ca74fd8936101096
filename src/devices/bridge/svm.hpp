#pragma once

#include "devices/bridge/session.hpp"

namespace clarify::bridge {

/// Shared virtual memory of the driver. The application gets the driver's own address.
std::unique_ptr<DriverMemory> allocateSvm(const std::shared_ptr<Session>& session, size_t size, size_t alignment,
                                          cl_bitfield flags);

}  // namespace clarify::bridge
