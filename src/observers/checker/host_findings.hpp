#pragma once

#include "observers/checker/memory_history.hpp"

// The wording of what the checker finds on the host. A `fault` is the first address that cannot be read.

namespace clarify::checker {

Report unorderedCommands(const Use& earlier, const CommandTrace& later, const ShadowAccess& access, Range bytes);
Report usesMappedMemory(const Use& mapping, const CommandTrace& command, const ShadowAccess& access, Range bytes);
Report writeThroughReadMapping(const Use& mapping, const CommandTrace& unmap);
Report svmNotMapped(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy);
Report hostWritesDeviceMemory(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy);
Report freedInUse(const Origin& call, const CommandTrace& user, const std::string& parameter,
                  const AllocationFacts& allocation);
Report hostMemoryTooShort(const CommandTrace& transfer, const ShadowAccess& side, size_t fault);
Report hostMemoryNotWritable(const CommandTrace& transfer, Range addresses);
Refusal hostDataTooShort(const HostData& data, size_t fault);
Report hostArrayGone(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy);
Report hostArrayChanged(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy);
Report overlappingHostArrays(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy,
                             const ExposedState::Overwrite& overwrite);
Report readUsedEarly(const CommandTrace& read);
Report readTargetIsSource(const CommandTrace& read, const Origin& user);
Report readsShareTarget(const CommandTrace& earlier, const CommandTrace& later);
Report readNeverAwaited(const CommandTrace& read);
Report hostMemoryChanged(const CommandTrace& transfer, bool isTarget);
Report readsUnwrittenBytes(const Origin& call, const Ranges& read, const Ranges& unwritten);
Report unflushedQueue(const CommandTrace& awaited, const CommandTrace& unflushed);
Report callbackOfUnflushedCommand(const CommandTrace& awaited, const CommandName& caller);
Report waitInCallback(const Origin& call);
Report kernelSharedByThreads(const CommandTrace& launch, const KernelInfo& kernel, const ContestedArgument& argument);
/// From the awaited command to the user event.
Report stuckOnUserEvent(const std::vector<const CommandTrace*>& chain);

}  // namespace clarify::checker
