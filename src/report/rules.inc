// CLARIFY_RULE(identifier, stable name, severity, summary). Names never change once released.

// Handles
CLARIFY_RULE(NullHandle, "null-handle", Error, "A handle is NULL where an object is needed.")
CLARIFY_RULE(UnknownHandle, "unknown-handle", Error, "A value was passed as a handle that no OpenCL call returned.")
CLARIFY_RULE(ReleasedHandle, "released-handle", Error, "An object is used or released after its last release.")
CLARIFY_RULE(WrongHandleKind, "wrong-handle-kind", Error, "A handle belongs to another kind of object than the call takes.")
CLARIFY_RULE(ContextMismatch, "context-mismatch", Error, "Objects of different contexts are used together.")
CLARIFY_RULE(ForeignDevice, "foreign-device", Error, "A device does not belong to the context or program that it is used with.")

// Parameters of any call
CLARIFY_RULE(NullParameter, "null-parameter", Error, "A pointer that the call must read or write is NULL.")
CLARIFY_RULE(ListCountMismatch, "list-count-mismatch", Error, "A list and its count disagree: one is empty and the other is not.")
CLARIFY_RULE(EmptyList, "empty-list", Error, "A list that needs at least one entry has none.")
CLARIFY_RULE(OutputListTooShort, "output-list-too-short", Error, "An array is too short for what the call would put in it.")
CLARIFY_RULE(UnknownFlags, "unknown-flags", Error, "A bit field has bits that the call does not take.")
CLARIFY_RULE(ConflictingFlags, "conflicting-flags", Error, "Flags that exclude each other are set together.")
CLARIFY_RULE(UnknownConstant, "unknown-constant", Error, "A parameter is none of the constants that it may be.")
CLARIFY_RULE(BadProperty, "bad-property", Error, "A property list has an unknown or repeated name.")
CLARIFY_RULE(UserDataWithoutCallback, "user-data-without-callback", Error, "user_data is given but the callback is NULL.")
CLARIFY_RULE(UnknownQuery, "unknown-query", Probe, "A query is not one that the object answers.")
CLARIFY_RULE(QuerySize, "query-size", Error, "The size given for a query's value does not suit it.")
CLARIFY_RULE(FeatureNotSupported, "feature-not-supported", Error, "The call needs an optional feature that the device lacks.")
CLARIFY_RULE(VersionTooOld, "version-too-old", Error, "The call is from a later version of OpenCL than the device has.")

// Devices and queues
CLARIFY_RULE(NoGpu, "no-gpu", Warning, "The program asked only for a GPU, and the platform has none.")
CLARIFY_RULE(NoMatchingDevice, "no-matching-device", Probe, "The platform has no device of the type that was asked for.")
CLARIFY_RULE(PartitionTooLarge, "partition-too-large", Error, "A partition asks for more compute units than the device has, or for none.")
CLARIFY_RULE(PartitionFailed, "partition-failed", Error, "The device cannot be divided along that affinity domain.")

// Memory
CLARIFY_RULE(ZeroSize, "zero-size", Error, "A size or a region is empty where that is not allowed.")
CLARIFY_RULE(AllocationTooLarge, "allocation-too-large", Error, "A memory object is larger than the device's largest allocation.")
CLARIFY_RULE(DeviceMemoryExceeded, "device-memory-exceeded", Error, "The context's memory objects together are larger than the device's memory.")
CLARIFY_RULE(HostPointerMismatch, "host-pointer-mismatch", Error, "host_ptr and the flags that ask for one disagree.")
CLARIFY_RULE(NestedSubBuffer, "nested-sub-buffer", Error, "A sub-buffer is created from another sub-buffer.")
CLARIFY_RULE(MisalignedSubBuffer, "misaligned-sub-buffer", Error, "A sub-buffer starts at an offset that the device cannot use.")
CLARIFY_RULE(FlagsExceedParent, "flags-exceed-parent", Error, "An object asks for access that its parent buffer forbids.")
CLARIFY_RULE(RangeOutOfBounds, "range-out-of-bounds", Error, "A transfer or a region reaches past the end of its object.")
CLARIFY_RULE(BadPitch, "bad-pitch", Error, "A row or slice pitch does not fit the region or image that it describes.")
CLARIFY_RULE(CopyOverlap, "copy-overlap", Error, "The source and the destination of a copy share bytes.")
CLARIFY_RULE(HostAccessDenied, "host-access-denied", Error, "The host reads or writes an object whose flags forbid it.")
CLARIFY_RULE(BadFillPattern, "bad-fill-pattern", Error, "A fill's pattern has a size that is not allowed or does not divide the range.")
CLARIFY_RULE(OverlappingMaps, "overlapping-maps", Error, "Bytes are mapped for writing twice at once.")
CLARIFY_RULE(PointerNotMapped, "pointer-not-mapped", Error, "The pointer to unmap is not one that mapping this object returned.")
CLARIFY_RULE(NotSvmPointer, "not-svm-pointer", Error, "A pointer is not in an SVM allocation of this context.")
CLARIFY_RULE(BadSvmAlignment, "bad-svm-alignment", Error, "An SVM allocation asks for an alignment that is not available.")

// Images
CLARIFY_RULE(InvalidImageFormat, "invalid-image-format", Error, "A channel order and a channel type do not form an image format.")
CLARIFY_RULE(UnsupportedImageFormat, "unsupported-image-format", Error, "The device does not offer this image format.")
CLARIFY_RULE(ImageFormatMismatch, "image-format-mismatch", Error, "Two images must have the same format, but do not.")
CLARIFY_RULE(ImageSize, "image-size", Error, "An image is empty or exceeds the device's limits.")
CLARIFY_RULE(BadImageDescriptor, "bad-image-descriptor", Error, "A member of cl_image_desc does not suit the image's type.")

// Programs
CLARIFY_RULE(BadBuildOption, "bad-build-option", Error, "A build, compile or link option is unknown or incomplete.")
CLARIFY_RULE(BuildFailed, "build-failed", Error, "The program has errors.")
CLARIFY_RULE(InvalidBinary, "invalid-binary", Error, "A program binary is damaged, or is not Clarify's.")
CLARIFY_RULE(ProgramHasKernels, "program-has-kernels", Error, "A program is built again while kernel objects created from it exist.")
CLARIFY_RULE(BuildInProgress, "build-in-progress", Error, "A program is built while another thread is building it.")
CLARIFY_RULE(ProgramLacksSource, "program-lacks-source", Error, "A program that has no source is compiled or built.")
CLARIFY_RULE(LinkInputNotCompiled, "link-input-not-compiled", Error, "An input of clLinkProgram is neither a compiled object nor a library.")
CLARIFY_RULE(ProgramNotBuilt, "program-not-built", Error, "A program is used before it has been built for the device.")

// Kernels
CLARIFY_RULE(KernelNotFound, "kernel-not-found", Error, "The program has no kernel of that name.")
CLARIFY_RULE(KernelSignatureDiffers, "kernel-signature-differs", Error, "A kernel has different parameters on different devices.")
CLARIFY_RULE(ArgumentIndex, "argument-index", Error, "The kernel has no parameter with that index.")
CLARIFY_RULE(ArgumentInfoMissing, "argument-info-missing", Error, "A program is asked about its arguments, but was built without -cl-kernel-arg-info.")
CLARIFY_RULE(ArgumentSize, "argument-size", Error, "An argument's size is not that of its parameter.")
CLARIFY_RULE(ArgumentKind, "argument-kind", Error, "An argument is given in a form that its parameter does not take.")
CLARIFY_RULE(ArgumentImageAccess, "argument-image-access", Error, "An image's flags forbid the access that the kernel declares.")
CLARIFY_RULE(ArgumentNotSet, "argument-not-set", Error, "A kernel is launched before all its arguments are set.")
CLARIFY_RULE(ArgumentReleased, "argument-released", Error, "A kernel is launched after an object that it takes was released.")

// Launches
CLARIFY_RULE(WorkDimensions, "work-dimensions", Error, "work_dim is not 1, 2 or 3.")
CLARIFY_RULE(RangeOverflow, "range-overflow", Error, "A launch has ids that the device's size_t cannot hold.")
CLARIFY_RULE(GroupDiffersFromRequired, "group-differs-from-required", Error, "The group size is not the kernel's reqd_work_group_size.")
CLARIFY_RULE(GroupExceedsDeviceLimit, "group-exceeds-device-limit", Error, "A group is larger than the device allows.")
CLARIFY_RULE(GroupExceedsKernelLimit, "group-exceeds-kernel-limit", Error, "A group fits the device, but is larger than this kernel can run in.")
CLARIFY_RULE(RangeNotMultipleOfGroup, "range-not-multiple-of-group", Error, "The group size does not divide the global size.")
CLARIFY_RULE(LocalMemoryExceeded, "local-memory-exceeded", Error, "A group needs more local memory than the device has.")
CLARIFY_RULE(ConstantArgumentTooLarge, "constant-argument-too-large", Error, "A buffer is too large for the constant address space.")
CLARIFY_RULE(TooManyArguments, "too-many-arguments", Error, "A kernel takes more images, samplers or bytes than the device allows.")
CLARIFY_RULE(LaunchRepaired, "launch-repaired", Warning, "A launch that the device refuses was run in another way.")

// Events
CLARIFY_RULE(AwaitedEventFailed, "awaited-event-failed", Error, "A call waited for an event that ended in failure.")
CLARIFY_RULE(UserEventAlreadySet, "user-event-already-set", Error, "A user event's status is set a second time.")
CLARIFY_RULE(ProfilingNotEnabled, "profiling-not-enabled", Error, "Times are read from an event that does not record any.")
CLARIFY_RULE(ProfilingNotReady, "profiling-not-ready", Error, "Times are read before the command has completed.")

// What 'clarify check' finds in kernels
CLARIFY_RULE(OutOfBounds, "out-of-bounds", Error, "A kernel reads or writes outside the object that its pointer came from.")
CLARIFY_RULE(InvalidPointer, "invalid-pointer", Error, "A kernel dereferences a null pointer, or one that points into no buffer.")
CLARIFY_RULE(MisalignedAccess, "misaligned-access", Error, "A kernel reads or writes at an address that does not suit the type.")
CLARIFY_RULE(WriteToReadOnly, "write-to-read-only", Error, "A kernel writes a read-only buffer or a constant.")
CLARIFY_RULE(DataRace, "data-race", Error, "Two work-items use the same byte, one writes it, and nothing orders them.")
CLARIFY_RULE(DivergentBarrier, "divergent-barrier", Error, "Only some work-items of a group reach a barrier.")
CLARIFY_RULE(UninitialisedValue, "uninitialised-value", Error, "A branch, an address or a result depends on a value that nothing wrote.")
CLARIFY_RULE(DivisionByZero, "division-by-zero", Error, "A kernel divides an integer by zero.")

// What 'clarify check' suspects in source and in buffers
CLARIFY_RULE(DecimalComma, "decimal-comma", Warning, "A number is written with a comma in place of its decimal point.")
CLARIFY_RULE(ConstantOutOfRange, "constant-out-of-range", Warning, "A constant does not fit its type, so it gets another value.")
CLARIFY_RULE(PrintfFormat, "printf-format", Warning, "The format of a printf in a kernel does not suit its arguments.")
CLARIFY_RULE(MissingReturn, "missing-return", Warning, "A function whose result is used can end without returning one.")
CLARIFY_RULE(SuspiciousCode, "suspicious-code", Warning, "Code compiles, but does not mean what it seems to, such as = in place of ==.")
CLARIFY_RULE(SwallowedCode, "swallowed-code", Warning, "A string of the source lacks its line end, so a comment or a directive hides the next.")
CLARIFY_RULE(BufferElementType, "buffer-element-type", Warning, "A buffer seems to hold numbers of another type than the kernel reads.")
CLARIFY_RULE(BufferLayout, "buffer-layout", Warning, "A buffer seems to hold structs or vectors with other padding than the kernel's.")

// What 'clarify check' finds on the host
CLARIFY_RULE(UnorderedCommands, "unordered-commands", Error, "Two commands use the same bytes, one writes them, and nothing orders them.")
CLARIFY_RULE(KernelUsesMappedMemory, "kernel-uses-mapped-memory", Error, "A kernel uses bytes that the host has mapped.")
CLARIFY_RULE(HostMemoryChanged, "host-memory-changed", Error, "The host changes memory that a non-blocking transfer is still using.")
CLARIFY_RULE(ReadsUnwrittenBytes, "reads-unwritten-bytes", Warning, "The host reads back bytes that nothing wrote.")
CLARIFY_RULE(UnflushedQueue, "unflushed-queue", Warning, "A wait depends on a command in a queue that was not flushed.")
CLARIFY_RULE(StuckOnUserEvent, "stuck-on-user-event", Warning, "A wait has lasted two seconds, and depends on a user event that is not set.")
CLARIFY_RULE(LeakedObject, "leaked-object", Error, "The program ends while it still holds references to objects.")

// The process, the operating system and other drivers
CLARIFY_RULE(OutOfMemory, "out-of-memory", Error, "The host has no memory left for the call.")
CLARIFY_RULE(CompilerFailed, "compiler-failed", Error, "Clarify's compiler could not be started, or could not finish.")
CLARIFY_RULE(CompilerLimit, "compiler-limit", Error, "A program is too large, too deeply nested or too slow to compile.")
CLARIFY_RULE(UsedAfterFork, "used-after-fork", Error, "The child of a fork uses OpenCL, but OpenCL was in use at the time of the fork.")
CLARIFY_RULE(NeverReached, "never-reached", Warning, "The command ended without having used Clarify.")
CLARIFY_RULE(ChoiceNeverLaunched, "choice-never-launched", Warning, "No launch was one that --kernel and --launch choose, so none was checked.")
CLARIFY_RULE(SystemFailure, "system-failure", Error, "The operating system refused something that the call needs.")
CLARIFY_RULE(DriverRefused, "driver-refused", Error, "Another driver refused a call that breaks no rule.")
CLARIFY_RULE(DriverUnavailable, "driver-unavailable", Warning, "Another driver cannot be loaded, or has no device to offer.")
CLARIFY_RULE(BadProfile, "bad-profile", Error, "A device profile cannot be read.")
CLARIFY_RULE(BadSetting, "bad-setting", Warning, "A CLARIFY_* variable has an invalid value.")
