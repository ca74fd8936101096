#pragma once

#include "observers/checker/command_trace.hpp"

// Waits that may never end on another driver. Each function gets the commands that one wait is for.

namespace clarify::checker {

/// Must be called on the waiting thread.
Reports checkStartOfWait(const HostWait& wait, std::span<const TracePointer> awaited);
Reports checkLongWait(std::span<const TracePointer> awaited);
Reports checkEndOfWait(std::span<const TracePointer> awaited);

}  // namespace clarify::checker
