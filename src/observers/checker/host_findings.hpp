#pragma once

#include "observers/checker/command_trace.hpp"

// The wording of what the checker finds on the host.

namespace clarify::checker {

Report unorderedCommands(const Use& earlier, const CommandTrace& later, const ShadowAccess& access,
                         Range bytes);
Report usesMappedMemory(const Use& mapping, const CommandTrace& launch, const ShadowAccess& access,
                        Range bytes);
Report hostMemoryChanged(const CommandTrace& transfer, bool isTarget);
Report readsUnwrittenBytes(const CommandTrace& transfer, const Ranges& read, const Ranges& unwritten);
Report unflushedQueue(const CommandTrace& awaited, const CommandTrace& unflushed);
/// From the awaited command to the user event.
Report stuckOnUserEvent(const std::vector<const CommandTrace*>& chain);

}  // namespace clarify::checker
