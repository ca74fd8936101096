#pragma once

#include "report/process_record.hpp"
#include "runtime/operation.hpp"

namespace clarify {

/// Enters a launch or a transfer in the record of the process. Other operations cannot crash it, and get no entry.
record::CommandEntry* recordOperation(const Operation& operation, uint64_t serial, record::CommandEntry::State state);

/// The place of the call that is enqueueing the operation, if the record wants it and that is cheap enough.
CallSite captureSiteFor(const Operation& operation);

}  // namespace clarify
