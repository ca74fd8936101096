#pragma once

#include "observers/checker/command_trace.hpp"

namespace clarify::checker {

/// The bytes that a command has certainly accessed. For code that ran without checks, none are certain.
std::vector<ShadowAccess> exactAccessesOf(const FinishedCommand& command);

/// Compares a command that has run with the earlier uses of its memory, and records it in the shadows. Gives all that
/// the command did wrong. The caller holds shadowMutex.
Reports checkAndRecord(const TracePointer& trace, const FinishedCommand& command,
                       std::span<const ShadowAccess> accesses);

}  // namespace clarify::checker
