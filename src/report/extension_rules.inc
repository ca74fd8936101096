// Unified shared memory
CLARIFY_RULE(NotUsmPointer, "not-usm-pointer", Error, "The pointer to free is not the start of a USM allocation of this context.")
CLARIFY_RULE(BadUsmAlignment, "bad-usm-alignment", Error, "A USM allocation asks for an alignment that is not allowed.")
CLARIFY_RULE(FreedAllocation, "freed-allocation", Error, "A call frees, copies or fills an allocation that was already freed.")
CLARIFY_RULE(InaccessibleAllocation, "inaccessible-allocation", Error, "A command uses USM that its device cannot reach.")
CLARIFY_RULE(UndeclaredUsm, "undeclared-usm", Error, "A kernel reaches USM that is neither an argument nor declared to it.")
CLARIFY_RULE(UsmFreedInUse, "usm-freed-in-use", Error, "USM is freed before a command that uses it is known to be complete.")
CLARIFY_RULE(HostWritesDeviceMemory, "host-writes-device-memory", Warning, "The host writes a USM allocation that belongs to a device.")

// Command buffers
CLARIFY_RULE(CommandBufferState, "command-buffer-state", Error, "A command buffer is changed after it was finalised, or enqueued before.")
CLARIFY_RULE(CommandBufferQueue, "command-buffer-queue", Error, "A command buffer is given queues that it cannot take.")
CLARIFY_RULE(UnknownSyncPoint, "unknown-sync-point", Error, "A recorded command waits for a sync point that its command buffer does not have.")
