// A driver with USM, made of Debian's PoCL, which has only SVM. As on a GPU, the host cannot touch device USM: the
// address that it gets is one that no process can have.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HIDDEN ((uintptr_t)1 << 60)
#define REVEAL(pointer) ((void*)((uintptr_t)(pointer) & ~HIDDEN))

static cl_icd_dispatch real;

static cl_int answer(const void* bytes, size_t count, void* value, size_t* size) {
  if (value) memcpy(value, bytes, count);
  if (size) *size = count;
  return CL_SUCCESS;
}

static cl_int getDeviceInfo(cl_device_id device, cl_uint query, size_t capacity, void* value, size_t* size) {
  const char extensions[] = "cl_khr_byte_addressable_store cl_intel_unified_shared_memory";
  const cl_bitfield access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  if (query == CL_DEVICE_EXTENSIONS) return answer(extensions, sizeof extensions, value, size);
  if (query >= CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL && query <= CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)
    return answer(&access, sizeof access, value, size);
  return real.clGetDeviceInfo(device, query, capacity, value, size);
}

static void* allocate(cl_context context, const void* properties, size_t size, cl_uint alignment, cl_int* code) {
  void* memory = alignment % 3 || !alignment ? real.clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0) : NULL;
  if (code) *code = memory ? CL_SUCCESS : CL_INVALID_VALUE;
  return memory;
}

static void* allocateShared(cl_context context, cl_device_id device, const void* properties, size_t size,
                            cl_uint alignment, cl_int* code) {
  return allocate(context, properties, size, alignment, code);
}

static void* allocateHidden(cl_context context, cl_device_id device, const void* properties, size_t size,
                            cl_uint alignment, cl_int* code) {
  void* memory = allocate(context, properties, size, alignment, code);
  return memory ? (void*)((uintptr_t)memory | HIDDEN) : NULL;
}

static cl_int release(cl_context context, void* pointer) {
  dprintf(1, "free\n");
  return CL_SUCCESS;
}

static cl_int setPointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return real.clSetKernelArgSVMPointer(kernel, index, REVEAL(pointer));
}

static cl_int setExecInfo(cl_kernel kernel, cl_uint name, size_t size, const void* value) {
  dprintf(1, "exec info %#x\n", name);
  return CL_SUCCESS;
}

static cl_int copy(cl_command_queue queue, cl_bool blocks, void* to, const void* from, size_t size, cl_uint count,
                   const cl_event* list, cl_event* event) {
  if (count) real.clWaitForEvents(count, list);
  real.clFinish(queue);
  memcpy(REVEAL(to), REVEAL(from), size);
  return event ? real.clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_SUCCESS;
}

static cl_int fill(cl_command_queue queue, void* to, const void* pattern, size_t patternSize, size_t size,
                   cl_uint count, const cl_event* list, cl_event* event) {
  for (size_t at = patternSize; at < size; at += patternSize)
    copy(queue, CL_TRUE, (char*)to + at, pattern, patternSize, count, list, NULL);
  return copy(queue, CL_TRUE, to, pattern, patternSize, count, list, event);
}

static void* findFunction(cl_platform_id platform, const char* name) {
  if (!strcmp(name, "clHostMemAllocINTEL")) return allocate;
  if (!strcmp(name, "clDeviceMemAllocINTEL")) return allocateHidden;
  if (!strcmp(name, "clSharedMemAllocINTEL")) return allocateShared;
  if (!strcmp(name, "clMemFreeINTEL") || !strcmp(name, "clMemBlockingFreeINTEL")) return release;
  if (!strcmp(name, "clSetKernelArgMemPointerINTEL")) return setPointer;
  if (!strcmp(name, "clEnqueueMemcpyINTEL")) return copy;
  if (!strcmp(name, "clEnqueueMemFillINTEL")) return fill;
  return real.clGetExtensionFunctionAddressForPlatform(platform, name);
}

// All of PoCL's objects point to its own table, so that one is changed.
static cl_int getPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  static cl_platform_id platform;
  if (!platform) {
    void* (*find)(const char*) = dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
    ((cl_int(*)(cl_uint, cl_platform_id*, cl_uint*))find("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl_icd_dispatch* table = *(cl_icd_dispatch**)platform;
    const size_t inPage = (uintptr_t)table % getpagesize();
    mprotect((char*)table - inPage, inPage + sizeof *table, PROT_READ | PROT_WRITE);
    real = *table;
    table->clGetDeviceInfo = getDeviceInfo;
    table->clSetKernelExecInfo = setExecInfo;
    table->clGetExtensionFunctionAddressForPlatform = findFunction;
  }
  if (platforms) *platforms = platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

static cl_int getPlatformInfo(cl_platform_id platform, cl_uint query, size_t capacity, void* value, size_t* size) {
  return real.clGetPlatformInfo(platform, query, capacity, value, size);
}

void* clGetExtensionFunctionAddress(const char* name) {
  return strcmp(name, "clGetPlatformInfo") ? (void*)getPlatformIds : (void*)getPlatformInfo;
}
