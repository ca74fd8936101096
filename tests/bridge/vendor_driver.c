// A driver of OpenCL 2.0, made of Debian's PoCL, with extensions of a vendor. As on a GPU, its SVM is coarse-grained,
// and the host crashes if it touches some that is not mapped. It refuses a launch while some is mapped.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static cl_icd_dispatch real, table;
static cl_platform_id realPlatform;
static const cl_icd_dispatch* platform = &table;

static struct Svm {
  char* start;
  size_t size;
  int maps;
} svms[64];
static int svmCount;

static cl_int answer(const void* bytes, size_t count, void* value, size_t* size) {
  if (value) memcpy(value, bytes, count);
  if (size) *size = count;
  return CL_SUCCESS;
}

static cl_int text(const char* text, void* value, size_t* size) { return answer(text, strlen(text) + 1, value, size); }

static cl_int getPlatformInfo(cl_platform_id ours, cl_uint query, size_t capacity, void* value, size_t* size) {
  if (query == CL_PLATFORM_NAME) return text("Acme Compute", value, size);
  if (query == CL_PLATFORM_VERSION) return text("OpenCL 2.0 Acme", value, size);
  return real.clGetPlatformInfo(realPlatform, query, capacity, value, size);
}

static cl_int getDeviceIds(cl_platform_id ours, cl_device_type type, cl_uint capacity, cl_device_id* ids,
                           cl_uint* count) {
  return real.clGetDeviceIDs(realPlatform, type, capacity, ids, count);
}

static cl_int getDeviceInfo(cl_device_id device, cl_uint query, size_t capacity, void* value, size_t* size) {
  const cl_bitfield coarse = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  if (query == CL_DEVICE_VERSION) return text("OpenCL 2.0 Acme", value, size);
  if (query == CL_DEVICE_SVM_CAPABILITIES) return answer(&coarse, sizeof coarse, value, size);
  if (query == 0x4FFF) return text("secret", value, size);
  if (query != CL_DEVICE_EXTENSIONS) return real.clGetDeviceInfo(device, query, capacity, value, size);
  return text(
      "cl_khr_gl_sharing cl_khr_subgroups cl_amd_media_ops cl_nv_create_buffer cl_khr_priority_hints "
      "cl_acme_subgroup_sort cl_acme_subgroup_queues cl_acme_turbo",
      value, size);
}

static cl_context createContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                                void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* code) {
  return real.clCreateContext(NULL, count, devices, notify, data, code);
}

static cl_command_queue createQueue(cl_context context, cl_device_id device, const cl_queue_properties* list,
                                    cl_int* code) {
  dprintf(1, "driver: queue with %#lx = %lu\n", list[0], list[1]);
  return real.clCreateCommandQueue(context, device, 0, code);
}

static cl_int buildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                           void (*notify)(cl_program, void*), void* data) {
  if (strstr(options, "-acme-level 3")) options = "-DACME_LEVEL=3";
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_mem createBuffer(cl_context context, cl_mem_flags flags, cl_bitfield vendorFlags, size_t size, void* host,
                           cl_int* code) {
  dprintf(1, "driver: buffer with flags %lu\n", vendorFlags);
  return real.clCreateBuffer(context, flags, size, host, code);
}

static cl_int getFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                         cl_image_format* formats, cl_uint* count) {
  const cl_image_format all[] = {{CL_sRGBA, CL_UNORM_INT8},
                                 {CL_RGB, CL_UNORM_SHORT_565},
                                 {CL_ABGR, CL_UNORM_INT8},
                                 {CL_NV12_INTEL, CL_UNORM_INT8}};
  if (count) *count = 4;
  return answer(all, sizeof all, formats, NULL);
}

static cl_int getSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint query, size_t inputSize, const void* input,
                              size_t capacity, void* value, size_t* size) {
  const size_t count = *(const size_t*)input / 8;
  return answer(&count, sizeof count, value, size);
}

static void* findFunction(cl_platform_id ours, const char* name) {
  if (!strcmp(name, "clGetKernelSubGroupInfoKHR")) return getSubGroupInfo;
  return strcmp(name, "clCreateBufferNV") ? NULL : createBuffer;
}

static void protect(int isOnDevice) {
  for (struct Svm* svm = svms; svm < svms + svmCount; ++svm)
    mprotect(svm->start, svm->size, isOnDevice || svm->maps ? PROT_READ | PROT_WRITE : PROT_NONE);
}

// The device can reach all SVM, and has finished when the call returns.
#define ON_DEVICE(call, ...)                         \
  protect(1);                                        \
  const cl_int code = real.call(queue, __VA_ARGS__); \
  real.clFinish(queue);                              \
  protect(0);                                        \
  return code

static void* allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  svms[svmCount++] = (struct Svm){mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size};
  return svms[svmCount - 1].start;
}

static void release(cl_context context, void* pointer) {}

static cl_int countMaps(const char* pointer, int change) {
  for (struct Svm* svm = svms; svm < svms + svmCount; ++svm)
    svm->maps += pointer >= svm->start && pointer < svm->start + svm->size ? change : 0;
  protect(0);
  return CL_SUCCESS;
}

static cl_int map(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void* pointer, size_t size, cl_uint count,
                  const cl_event* list, cl_event* event) {
  return countMaps(pointer, 1);
}

static cl_int unmap(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* list, cl_event* event) {
  return countMaps(pointer, -1);
}

static cl_int copy(cl_command_queue queue, cl_bool blocks, void* to, const void* from, size_t size, cl_uint count,
                   const cl_event* list, cl_event* event) {
  ON_DEVICE(clEnqueueSVMMemcpy, blocks, to, from, size, count, list, event);
}

static cl_int fill(cl_command_queue queue, void* to, const void* pattern, size_t patternSize, size_t size,
                   cl_uint count, const cl_event* list, cl_event* event) {
  // PoCL 6 crashes when it is to fill memory that it has not allocated.
  char* filled = malloc(size);
  for (size_t at = 0; at < size; at += patternSize) memcpy(filled + at, pattern, patternSize);
  const cl_int code = copy(queue, CL_TRUE, to, filled, size, count, list, event);
  free(filled);
  return code;
}

static cl_int readBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void* to,
                         cl_uint count, const cl_event* list, cl_event* event) {
  ON_DEVICE(clEnqueueReadBuffer, buffer, blocks, offset, size, to, count, list, event);
}

// As in NVIDIA's driver, a kernel takes no buffer as its first argument once that has been SVM.
static cl_kernel withSvm[64];
static int withSvmCount;

static cl_int setSvm(cl_kernel kernel, cl_uint index, const void* pointer) {
  real.clRetainKernel(withSvm[withSvmCount++] = kernel);
  return real.clSetKernelArgSVMPointer(kernel, index, pointer);
}

static cl_int setArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  for (int i = 0; i < withSvmCount; ++i) {
    if (withSvm[i] == kernel && index == 0) return CL_INVALID_KERNEL_ARGS;
  }
  return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  for (struct Svm* svm = svms; svm < svms + svmCount; ++svm) {
    if (svm->maps) return CL_INVALID_OPERATION;
  }
  ON_DEVICE(clEnqueueNDRangeKernel, kernel, dimensions, offset, global, local, count, list, event);
}

static cl_int getPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  void* (*find)(const char*) = dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
  ((cl_int(*)(cl_uint, cl_platform_id*, cl_uint*))find("clIcdGetPlatformIDsKHR"))(1, &realPlatform, NULL);
  table = real = **(const cl_icd_dispatch**)realPlatform;
  table.clGetPlatformInfo = getPlatformInfo;
  table.clGetDeviceIDs = getDeviceIds;
  table.clGetDeviceInfo = getDeviceInfo;
  table.clCreateContext = createContext;
  table.clCreateCommandQueueWithProperties = createQueue;
  table.clBuildProgram = buildProgram;
  table.clGetExtensionFunctionAddressForPlatform = findFunction;
  table.clGetSupportedImageFormats = getFormats;
  table.clSetKernelArgSVMPointer = setSvm;
  table.clSetKernelArg = setArgument;
  table.clSVMAlloc = allocate;
  table.clSVMFree = release;
  table.clEnqueueSVMMap = map;
  table.clEnqueueSVMUnmap = unmap;
  table.clEnqueueSVMMemcpy = copy;
  table.clEnqueueSVMMemFill = fill;
  table.clEnqueueReadBuffer = readBuffer;
  table.clEnqueueNDRangeKernel = launch;
  if (platforms) *platforms = (cl_platform_id)&platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) { return getPlatformIds; }
