// Lets a test in C call the functions of extensions by their names. `platform` must be set.

#include <CL/cl_ext.h>

#define FOUND(name, type) ((__typeof__(type)*)clGetExtensionFunctionAddressForPlatform(platform, #name))
#define DECLARED(name) FOUND(name, name)

#define clHostMemAllocINTEL DECLARED(clHostMemAllocINTEL)
#define clDeviceMemAllocINTEL DECLARED(clDeviceMemAllocINTEL)
#define clSharedMemAllocINTEL DECLARED(clSharedMemAllocINTEL)
#define clMemFreeINTEL DECLARED(clMemFreeINTEL)
#define clMemBlockingFreeINTEL DECLARED(clMemBlockingFreeINTEL)
#define clSetKernelArgMemPointerINTEL DECLARED(clSetKernelArgMemPointerINTEL)
#define clEnqueueMemcpyINTEL DECLARED(clEnqueueMemcpyINTEL)
#define clEnqueueMemFillINTEL DECLARED(clEnqueueMemFillINTEL)

// The headers may have another revision of command buffers, or none.
typedef struct _cl_command_buffer_khr* cl_command_buffer_khr;
typedef cl_uint cl_sync_point_khr;
#define RECORDING(name, ...) FOUND(name, cl_int(void*, void*, void*, ##__VA_ARGS__, cl_uint, void*, void*, void*))

#define clCreateCommandBufferKHR FOUND(clCreateCommandBufferKHR, cl_command_buffer_khr(cl_uint, void*, void*, cl_int*))
#define clFinalizeCommandBufferKHR FOUND(clFinalizeCommandBufferKHR, cl_int(void*))
#define clReleaseCommandBufferKHR FOUND(clReleaseCommandBufferKHR, cl_int(void*))
#define clEnqueueCommandBufferKHR FOUND(clEnqueueCommandBufferKHR, cl_int(cl_uint, void*, void*, cl_uint, void*, void*))
#define clCommandBarrierWithWaitListKHR RECORDING(clCommandBarrierWithWaitListKHR)
#define clCommandFillBufferKHR RECORDING(clCommandFillBufferKHR, cl_mem, const void*, size_t, size_t, size_t)
#define clCommandSVMMemFillKHR RECORDING(clCommandSVMMemFillKHR, void*, const void*, size_t, size_t)
#define clCommandNDRangeKernelKHR RECORDING(clCommandNDRangeKernelKHR, cl_kernel, cl_uint, size_t*, size_t*, size_t*)
