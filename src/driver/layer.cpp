// The driver is also a layer of the ICD loader (cl_loader_layers). A loader finds a call's driver by dereferencing the
// call's first handle, so it crashes on an invalid handle and rejects a null one without a message. A layer is called
// before that happens, which lets Clarify report both mistakes.

#include <atomic>

#include "api/boundary.hpp"
#include "api/layer_info.hpp"
#include "api/platform.hpp"
#include "runtime/handle_table.hpp"

namespace clarify::api {
namespace {

/// The next table in the loader's chain, or null while no loader uses this layer.
const cl_icd_dispatch* loader = nullptr;

enum class Answer : uint8_t { Unknown, Yes, No };
/// Whether Clarify is that loader's only platform. This is asked at the first call, once the loader has started.
std::atomic<Answer> isAlone = Answer::Unknown;

/// A child process may inherit the layer but choose other drivers.
bool isOnlyPlatform() {
  if (const Answer known = isAlone; known != Answer::Unknown) return known == Answer::Yes;
  cl_platform_id first = nullptr;
  cl_uint count = 0;
  const bool isOnly =
      loader->clGetPlatformIDs(1, &first, &count) == CL_SUCCESS && count == 1 && first == Platform::instance().handle();
  isAlone = isOnly ? Answer::Yes : Answer::No;
  return isOnly;
}

template <class First>
const cl_icd_dispatch& tableFor(First first) {
  bool isOurs = false;
  if constexpr (std::is_pointer_v<First>) isOurs = HandleTable::instance().contains(first);
  return isOurs || !isOnlyPlatform() ? *loader : dispatchTable();
}

template <auto kCall, class Result, class First, class... Rest>
Result route(First first, Rest... rest) {
  return (tableFor(first).*kCall)(first, rest...);
}

template <auto kCall, class Result, class First, class... Rest>
void guard(Result (*&entry)(First, Rest...)) {
  entry = route<kCall, Result, First, Rest...>;
}

template <auto kCall, class Result>
void guard(Result (*& /*entry*/)()) {}

DispatchTable createTable() {
  DispatchTable table{};
  table.setEntryOf31(
      [](cl_command_queue queue, auto... rest) { return DispatchTable::entryOf31(tableFor(queue))(queue, rest...); });
#define CLARIFY_CALL(name, ...) guard<&cl_icd_dispatch::name>(table.name);
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
  // The loader fills null entries with its own functions, and it must answer these two itself.
  table.clGetPlatformIDs = nullptr;
  table.clGetExtensionFunctionAddress = nullptr;
  return table;
}

}  // namespace
}  // namespace clarify::api

#define CLARIFY_EXPORT extern "C" __attribute__((visibility("default")))

CLARIFY_EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                                     size_t* param_value_size_ret) {
  return clarify::api::describeLayer("Clarify", param_name, param_value_size, param_value, param_value_size_ret);
}

CLARIFY_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                                  const cl_icd_dispatch** layer_dispatch_ret) {
  static const clarify::DispatchTable kTable = clarify::api::createTable();
  constexpr cl_uint kEntries = clarify::DispatchTable::kEntriesOf30;
  if (num_entries < kEntries || !target_dispatch || !num_entries_ret || !layer_dispatch_ret) return CL_INVALID_VALUE;
  // With a second loader in the process, the layer could not tell which of the two a call came through.
  if (clarify::api::loader) return CL_INVALID_VALUE;
  clarify::api::loader = target_dispatch;
  // The table of an older loader ends before the entry of OpenCL 3.1.
  *num_entries_ret = std::min(num_entries, kEntries + 1);
  *layer_dispatch_ret = &kTable;
  return CL_SUCCESS;
}

/// Khronos's loader calls this in place of clInitLayer. No property is defined yet.
CLARIFY_EXPORT cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                                cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret,
                                                const cl_properties* properties) {
  if (properties && *properties != 0) return CL_INVALID_PROPERTY;
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

/// The driver stays loaded when its loader is unloaded, and may then serve another.
CLARIFY_EXPORT cl_int clDeinitLayer() {
  clarify::api::loader = nullptr;
  clarify::api::isAlone = clarify::api::Answer::Unknown;
  return CL_SUCCESS;
}
