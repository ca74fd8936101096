#pragma once

#include "report/process_record.hpp"
#include "runtime/operation.hpp"

namespace clarify {

/// What the record of the process keeps about a launch or a transfer. Other operations cannot crash it.
std::optional<record::CommandFacts> recordedFactsOf(const Operation& operation, uint64_t serial);

/// The place of the call that is enqueueing the operation, if the record wants it and that is cheap enough.
CallSite captureSiteFor(const Operation& operation);

}  // namespace clarify
