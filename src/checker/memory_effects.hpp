#pragma once

#include "checker/command_trace.hpp"

namespace clarify::checker {

/// Compares a finished command with the earlier uses of its memory, and records it there. It gives all that the command
/// did wrong. The caller holds allocationsMutex.
Reports applyEffects(const TracePointer& command, Effects& effects);

}  // namespace clarify::checker
