// A loader finds the driver by reading through a call's first handle. So it crashes on a stray one, and answers a null
// one without a word. As a layer of the loader, the driver sees such a call first.

#include <CL/cl_layer.h>

#include <cstring>

#include "api/boundary.hpp"
#include "api/platform.hpp"
#include "runtime/handle_table.hpp"

namespace clarify::api {
namespace {

const cl_icd_dispatch* loader = nullptr;

/// A child process may inherit the layer but choose other drivers.
bool isOnlyPlatform() {
  static const bool kIsOnly = [] {
    cl_platform_id first = nullptr;
    cl_uint count = 0;
    return loader->clGetPlatformIDs(1, &first, &count) == CL_SUCCESS && count == 1 &&
           first == Platform::instance().handle();
  }();
  return kIsOnly;
}

template <auto kCall, class Result, class First, class... Rest>
Result route(First first, Rest... rest) {
  bool isOurs = false;
  if constexpr (std::is_pointer_v<First>) isOurs = HandleTable::instance().contains(first);
  return ((isOurs || !isOnlyPlatform() ? *loader : dispatchTable()).*kCall)(first, rest...);
}

template <auto kCall, class Result, class First, class... Rest>
void guard(Result (*&entry)(First, Rest...)) {
  entry = route<kCall, Result, First, Rest...>;
}

template <auto kCall, class Result>
void guard(Result (*& /*entry*/)()) {}

cl_icd_dispatch createTable() {
  cl_icd_dispatch table{};
#define CLARIFY_CALL(name, ...) guard<&cl_icd_dispatch::name>(table.name);
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
  // The loader fills the gaps with its own, and these two are its to answer.
  table.clGetPlatformIDs = nullptr;
  table.clGetExtensionFunctionAddress = nullptr;
  return table;
}

}  // namespace
}  // namespace clarify::api

extern "C" __attribute__((visibility("default"))) cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                        size_t param_value_size, void* param_value,
                                                                        size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version)) return CL_INVALID_VALUE;
  if (param_value) std::memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

extern "C" __attribute__((visibility("default"))) cl_int clInitLayer(cl_uint num_entries,
                                                                     const cl_icd_dispatch* target_dispatch,
                                                                     cl_uint* num_entries_ret,
                                                                     const cl_icd_dispatch** layer_dispatch_ret) {
  static const cl_icd_dispatch kTable = clarify::api::createTable();
  constexpr cl_uint kEntries = sizeof kTable / sizeof(void*);
  // With a second loader in the process, there would be no telling which of the two a call came through.
  if (num_entries < kEntries || clarify::api::loader) return CL_INVALID_VALUE;
  clarify::api::loader = target_dispatch;
  *num_entries_ret = kEntries;
  *layer_dispatch_ret = &kTable;
  return CL_SUCCESS;
}
