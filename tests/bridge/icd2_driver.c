// A driver of cl_khr_icd 2.0 that stands in front of PoCL as a GPU. Its dispatch table holds only the two tags, so its
// functions can be reached only by name. ICD2_MODE changes it:
//   taken       a loader has already set the platform's dispatch data
//   incomplete  it lacks the function that gives the others

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ICD2_TAG ((void*)0x4F50454E434C3331)

static const cl_icd_dispatch tags = {.clGetPlatformIDs = ICD2_TAG, .clUnloadCompiler = ICD2_TAG};
static struct {
  const cl_icd_dispatch* dispatch;
  void* dispatchData;
} platform = {&tags};
static const cl_icd_dispatch* real;
static cl_platform_id realPlatform;

static int isMode(const char* mode) { return getenv("ICD2_MODE") && strcmp(getenv("ICD2_MODE"), mode) == 0; }

static cl_int getPlatformInfo(cl_platform_id ours, cl_uint query, size_t capacity, void* value, size_t* size) {
  return real->clGetPlatformInfo(realPlatform, query, capacity, value, size);
}

static cl_int getDeviceIds(cl_platform_id ours, cl_device_type type, cl_uint capacity, cl_device_id* ids,
                           cl_uint* count) {
  if (!platform.dispatchData) return CL_INVALID_PLATFORM;
  return real->clGetDeviceIDs(realPlatform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
}

static cl_context createContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                                void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* code) {
  return real->clCreateContext(NULL, count, devices, notify, data, code);
}

static void* findFunction(cl_platform_id ours, const char* wanted) {
  if (strcmp(wanted, "clGetPlatformInfo") == 0) return getPlatformInfo;
  if (strcmp(wanted, "clGetDeviceIDs") == 0) return getDeviceIds;
  if (strcmp(wanted, "clCreateContext") == 0) return createContext;
  if (strcmp(wanted, "clGetSupportedImageFormats") == 0) return NULL;
#define CLARIFY_CALL(name, ...) \
  if (strcmp(wanted, #name) == 0) return real->name;
#include "rules/entry_points.inc"
  return NULL;
}

static cl_int setDispatchData(cl_platform_id ours, void* data) {
  dprintf(1, "dispatch data is set\n");
  platform.dispatchData = data;
  return CL_SUCCESS;
}

static cl_int getPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  void* (*findInPocl)(const char*) = dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
  ((cl_int(*)(cl_uint, cl_platform_id*, cl_uint*))findInPocl("clIcdGetPlatformIDsKHR"))(1, &realPlatform, NULL);
  real = *(const cl_icd_dispatch**)realPlatform;
  if (isMode("taken")) platform.dispatchData = &platform;
  if (platforms) *platforms = (cl_platform_id)&platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return getPlatformIds;
  if (strcmp(name, "clIcdSetPlatformDispatchDataKHR") == 0) return setDispatchData;
  return strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0 && !isMode("incomplete") ? findFunction : NULL;
}
