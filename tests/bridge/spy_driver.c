// A driver that stands in front of PoCL as a GPU, tells of the data that moves, and misbehaves as SPY_MODE says:
//   registers  is NVIDIA's, and refuses groups over 256 unless the program was built with a limit on registers
//   strict     refuses groups over 16, and reports that limit for each kernel
//   broken     ends each command with an error
//   crashes    is NVIDIA's, and after a launch of 13 work-items refuses all launches and writes
//   steady     is NVIDIA's, and says that each command takes 100 ns
//   ptx        is NVIDIA's, and loads PTX once the shell command SPY_TRANSLATOR has made OpenCL C of the file SPY_PTX
//   system     has system SVM
// Its compiler is faulty, and takes what stands between /*@ and @*/ for code.
// It is also a layer, which does the same in front of any driver.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch real, table;
static cl_platform_id realPlatform;
static const cl_icd_dispatch* platform = &table;
static int hasRegisterLimit, hasCrashed;
static const char kNvidiasExtensions[] = "cl_khr_fp64 cl_nv_device_attribute_query";

static int isMode(const char* mode) { return getenv("SPY_MODE") && strcmp(getenv("SPY_MODE"), mode) == 0; }

static cl_int getPlatformInfo(cl_platform_id ours, cl_uint query, size_t capacity, void* value, size_t* size) {
  return real.clGetPlatformInfo(realPlatform, query, capacity, value, size);
}

static cl_int getDeviceIds(cl_platform_id ours, cl_device_type type, cl_uint capacity, cl_device_id* ids,
                           cl_uint* count) {
  return real.clGetDeviceIDs(realPlatform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
}

static cl_int getDeviceInfo(cl_device_id device, cl_uint query, size_t capacity, void* value, size_t* size) {
  if (isMode("ptx")) {
    switch (query) {
      case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return *(cl_uint*)value = 9, CL_SUCCESS;
      case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return *(cl_uint*)value = 0, CL_SUCCESS;
      case CL_DEVICE_WARP_SIZE_NV: return *(cl_uint*)value = 32, CL_SUCCESS;
      case CL_DEVICE_EXTENSIONS:
        if (size) *size = sizeof kNvidiasExtensions;
        if (value) strcpy(value, kNvidiasExtensions);
        return CL_SUCCESS;
      default: break;
    }
  }
  const cl_int code = real.clGetDeviceInfo(device, query, capacity, value, size);
  if (value && query == CL_DEVICE_TYPE) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
  if (value && query == CL_DEVICE_MAX_WORK_GROUP_SIZE) *(size_t*)value = 1024;
  if (value && query == CL_DEVICE_LOCAL_MEM_SIZE) *(cl_ulong*)value = 49152;
  if (value && query == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) *(cl_ulong*)value = 65536;
  if (value && query == CL_DEVICE_SVM_CAPABILITIES && isMode("system"))
    *(cl_bitfield*)value |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  const int isNvidias = isMode("registers") || isMode("crashes") || isMode("steady") || isMode("ptx");
  if (value && query == CL_DEVICE_VENDOR_ID && isNvidias) *(cl_uint*)value = 0x10de;
  return code;
}

static cl_context createContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                                void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* code) {
  return real.clCreateContext(NULL, count, devices, notify, data, code);
}

static cl_program createProgram(cl_context context, cl_uint count, const char** texts, const size_t* sizes,
                                cl_int* code) {
  if (count != 1) return real.clCreateProgramWithSource(context, count, texts, sizes, code);
  char* text = sizes && *sizes ? strndup(*texts, *sizes) : strdup(*texts);
  for (char* mark; (mark = strstr(text, "/*@")) || (mark = strstr(text, "@*/"));) memset(mark, ' ', 3);
  cl_program program = real.clCreateProgramWithSource(context, 1, (const char**)&text, NULL, code);
  free(text);
  return program;
}

static cl_program loadPtx(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* sizes,
                          const unsigned char** binaries, cl_int* statuses, cl_int* code) {
  FILE* file = fopen(getenv("SPY_PTX"), "w");
  fwrite(*binaries, 1, *sizes, file);
  fclose(file);
  const int status = system(getenv("SPY_TRANSLATOR"));
  file = fopen(getenv("SPY_PTX"), "r");
  char* text = NULL;
  size_t capacity = 0;
  getdelim(&text, &capacity, 0, file);
  fclose(file);
  *code = CL_INVALID_BINARY;
  cl_program program = status ? NULL : real.clCreateProgramWithSource(context, 1, (const char**)&text, NULL, code);
  free(text);
  return program;
}

static cl_mem createBufferNv(cl_context context, cl_mem_flags flags, cl_bitfield place, size_t size, void* data,
                             cl_int* code) {
  return real.clCreateBuffer(context, flags, size, data, code);
}

static void* findNvidiasFunction(cl_platform_id ours, const char* name) {
  return strcmp(name, "clCreateBufferNV") == 0 ? createBufferNv : NULL;
}

static cl_int buildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                           void (*notify)(cl_program, void*), void* data) {
  hasRegisterLimit = options && strstr(options, "-cl-nv-maxrregcount=64") != NULL;
  return real.clBuildProgram(program, count, devices, hasRegisterLimit ? "" : options, notify, data);
}

static cl_int getGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint query, size_t capacity, void* value,
                           size_t* size) {
  const cl_int code = real.clGetKernelWorkGroupInfo(kernel, device, query, capacity, value, size);
  if (value && query == CL_KERNEL_WORK_GROUP_SIZE) *(size_t*)value = isMode("strict") ? 16 : 256;
  return code;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  size_t items = 1;
  for (cl_uint d = 0; local && d < dimensions; ++d) items *= local[d];
  if (hasCrashed) return CL_OUT_OF_RESOURCES;
  hasCrashed = isMode("crashes") && *global == 13;
  if (isMode("registers") && items > 256 && !hasRegisterLimit) return CL_OUT_OF_RESOURCES;
  if (isMode("strict") && items > 16) return CL_INVALID_WORK_GROUP_SIZE;
  dprintf(1, "spy: launch after %u events\n", count);
  return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, list, event);
}

static cl_int getEventInfo(cl_event event, cl_uint query, size_t capacity, void* value, size_t* size) {
  const cl_int code = real.clGetEventInfo(event, query, capacity, value, size);
  if (isMode("broken") && *(cl_int*)value == CL_COMPLETE) *(cl_int*)value = CL_OUT_OF_RESOURCES;
  return code;
}

static cl_int getSteadyTime(cl_event event, cl_uint query, size_t capacity, void* value, size_t* size) {
  const int isEnd = query == CL_PROFILING_COMMAND_END;
  const cl_int code =
      real.clGetEventProfilingInfo(event, isEnd ? CL_PROFILING_COMMAND_START : query, capacity, value, size);
  if (value && isEnd) *(cl_ulong*)value += 100;
  return code;
}

static cl_int setQueueProperty(cl_command_queue queue, cl_ulong flags, cl_bool enables, cl_ulong* old) {
  dprintf(1, "spy: %s %lu\n", enables ? "set" : "clear", flags);
  return old ? real.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof *old, old, NULL) : CL_SUCCESS;
}

static cl_int readBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void* to,
                         cl_uint count, const cl_event* list, cl_event* event) {
  dprintf(1, "spy: read %zu at %zu\n", size, offset);
  return real.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, count, list, event);
}

static cl_int writeBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                          const void* from, cl_uint count, const cl_event* list, cl_event* event) {
  if (hasCrashed) return CL_OUT_OF_RESOURCES;
  dprintf(1, "spy: write %zu at %zu\n", size, offset);
  return real.clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, from, count, list, event);
}

static void standBefore(const cl_icd_dispatch* next) {
  table = real = *next;
  table.clGetDeviceInfo = getDeviceInfo;
  table.clCreateProgramWithSource = createProgram;
  if (isMode("ptx")) {
    table.clCreateProgramWithBinary = loadPtx;
    table.clGetExtensionFunctionAddressForPlatform = findNvidiasFunction;
  }
  table.clBuildProgram = buildProgram;
  table.clGetKernelWorkGroupInfo = getGroupInfo;
  table.clEnqueueNDRangeKernel = launch;
  table.clGetEventInfo = getEventInfo;
  if (isMode("steady")) table.clGetEventProfilingInfo = getSteadyTime;
  table.clSetCommandQueueProperty = setQueueProperty;
  table.clEnqueueReadBuffer = readBuffer;
  table.clEnqueueWriteBuffer = writeBuffer;
}

static cl_int getPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  void* (*findFunction)(const char*) = dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
  ((cl_int(*)(cl_uint, cl_platform_id*, cl_uint*))findFunction("clIcdGetPlatformIDsKHR"))(1, &realPlatform, NULL);
  standBefore(*(const cl_icd_dispatch**)realPlatform);
  table.clGetPlatformInfo = getPlatformInfo;
  table.clGetDeviceIDs = getDeviceIds;
  table.clCreateContext = createContext;
  if (platforms) *platforms = (cl_platform_id)&platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) { return getPlatformIds; }

cl_int clGetLayerInfo(cl_uint query, size_t capacity, void* value, size_t* size) {
  if (query != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  *(cl_uint*)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* next, cl_uint* ownCount, const cl_icd_dispatch** own) {
  standBefore(next);
  *ownCount = count;
  *own = &table;
  return CL_SUCCESS;
}
