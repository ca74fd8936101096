// CLARIFY_EXTENSION_CALL(name, extension, type): the functions that a program finds by name, through
// clGetExtensionFunctionAddressForPlatform.

#define CLARIFY_DECLARED_CALL(name, extension) CLARIFY_EXTENSION_CALL(name, extension, decltype(::name))

CLARIFY_DECLARED_CALL(clCreateProgramWithILKHR, "cl_khr_il_program")
CLARIFY_DECLARED_CALL(clGetKernelSuggestedLocalWorkSizeKHR, "cl_khr_suggested_local_work_size")
CLARIFY_DECLARED_CALL(clCreateBufferWithPropertiesINTEL, "cl_intel_create_buffer_with_properties")

CLARIFY_DECLARED_CALL(clHostMemAllocINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clDeviceMemAllocINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clSharedMemAllocINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clMemFreeINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clMemBlockingFreeINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clGetMemAllocInfoINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clSetKernelArgMemPointerINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clEnqueueMemFillINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clEnqueueMemsetINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clEnqueueMemcpyINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clEnqueueMigrateMemINTEL, kUsmExtension)
CLARIFY_DECLARED_CALL(clEnqueueMemAdviseINTEL, kUsmExtension)

#undef CLARIFY_DECLARED_CALL

// The headers may have another revision of these, so their types are spelt out.
#define CLARIFY_BUFFER_CALL(name, ...) CLARIFY_EXTENSION_CALL(name, kCommandBufferExtension, __VA_ARGS__)

CLARIFY_BUFFER_CALL(clCreateCommandBufferKHR, cl_command_buffer_khr(cl_uint, const cl_command_queue*, const cl_properties*, cl_int*))
CLARIFY_BUFFER_CALL(clRetainCommandBufferKHR, cl_int(cl_command_buffer_khr))
CLARIFY_BUFFER_CALL(clReleaseCommandBufferKHR, cl_int(cl_command_buffer_khr))
CLARIFY_BUFFER_CALL(clFinalizeCommandBufferKHR, cl_int(cl_command_buffer_khr))
CLARIFY_BUFFER_CALL(clGetCommandBufferInfoKHR, cl_int(cl_command_buffer_khr, cl_uint, size_t, void*, size_t*))
CLARIFY_BUFFER_CALL(clEnqueueCommandBufferKHR, cl_int(cl_uint, cl_command_queue*, cl_command_buffer_khr, cl_uint, const cl_event*, cl_event*))
CLARIFY_BUFFER_CALL(clCommandBarrierWithWaitListKHR, RecordingCall<>)
CLARIFY_BUFFER_CALL(clCommandCopyBufferKHR, RecordingCall<cl_mem, cl_mem, size_t, size_t, size_t>)
CLARIFY_BUFFER_CALL(clCommandCopyBufferRectKHR, RecordingCall<cl_mem, cl_mem, const size_t*, const size_t*, const size_t*, size_t, size_t, size_t, size_t>)
CLARIFY_BUFFER_CALL(clCommandCopyBufferToImageKHR, RecordingCall<cl_mem, cl_mem, size_t, const size_t*, const size_t*>)
CLARIFY_BUFFER_CALL(clCommandCopyImageKHR, RecordingCall<cl_mem, cl_mem, const size_t*, const size_t*, const size_t*>)
CLARIFY_BUFFER_CALL(clCommandCopyImageToBufferKHR, RecordingCall<cl_mem, cl_mem, const size_t*, const size_t*, size_t>)
CLARIFY_BUFFER_CALL(clCommandFillBufferKHR, RecordingCall<cl_mem, const void*, size_t, size_t, size_t>)
CLARIFY_BUFFER_CALL(clCommandFillImageKHR, RecordingCall<cl_mem, const void*, const size_t*, const size_t*>)
CLARIFY_BUFFER_CALL(clCommandNDRangeKernelKHR, RecordingCall<cl_kernel, cl_uint, const size_t*, const size_t*, const size_t*>)
CLARIFY_BUFFER_CALL(clCommandSVMMemcpyKHR, RecordingCall<void*, const void*, size_t>)
CLARIFY_BUFFER_CALL(clCommandSVMMemFillKHR, RecordingCall<void*, const void*, size_t, size_t>)

#undef CLARIFY_BUFFER_CALL
