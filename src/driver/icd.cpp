// What an ICD loader needs to find the platform and its dispatch table.

#include "api/boundary.hpp"

using clarify::api::dispatchTable;

#define CLARIFY_EXPORT extern "C" __attribute__((visibility("default")))

CLARIFY_EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
  return dispatchTable().clGetPlatformIDs(num_entries, platforms, num_platforms);
}

CLARIFY_EXPORT void* clGetExtensionFunctionAddress(const char* func_name) {
  return dispatchTable().clGetExtensionFunctionAddress(func_name);
}

CLARIFY_EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                                        void* param_value, size_t* param_value_size_ret) {
  return dispatchTable().clGetPlatformInfo(platform, param_name, param_value_size, param_value, param_value_size_ret);
}
