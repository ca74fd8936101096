#pragma once

#include "observers/checker/accesses.hpp"
#include "observers/checker/change_watch.hpp"

// Commands that get in the way of each other, or of a mapping.

namespace clarify::checker {

/// Compares a command that has run with the live mappings and with the earlier uses of its memory, and records its own.
/// `isFresh` says that it maps bytes that nothing has written. The caller holds shadowMutex.
void checkAndRecordUses(const TracePointer& command, const Operation& operation, std::span<const ShadowAccess> accesses,
                        bool isFresh, ChangeWatch& changes, Reports& reports);

}  // namespace clarify::checker
