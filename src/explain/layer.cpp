#include "explain/layer.hpp"

#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
#include <dlfcn.h>

#include "api/layer_info.hpp"
#include "explain/watch.hpp"

namespace clarify::explain {
namespace {

std::atomic<bool> hasRole;
/// The next table in the loader's chain.
std::atomic<const cl_icd_dispatch*> target;

/// The stand-ins last as long as the process, so the loader and its drivers must too.
void keepLoaded(const void* codeOfLoader) {
  Dl_info loader{};
  if (dladdr(codeOfLoader, &loader) != 0) dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/// The library is linked so that these names mean its own functions.
DispatchTable createTable() {
  DispatchTable table{};
#define CLARIFY_CALL(name, ...) table.name = ::name;
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
  table.setEntryOf31([](auto... arguments) {
    return Watch<&ExtensionCalls::clGetKernelSuggestedLocalWorkSize, "clGetKernelSuggestedLocalWorkSize",
                 DispatchTable::EntryOf31>(DispatchTable::entryOf31(*target))
        .call(arguments...);
  });
  return table;
}

cl_int startLayer(const void* caller, cl_uint entries, const cl_icd_dispatch* next, cl_uint* ownEntries,
                  const cl_icd_dispatch** own) {
  static const DispatchTable kTable = createTable();
  constexpr cl_uint kEntries = DispatchTable::kEntriesOf30;
  if (entries < kEntries || !next || !ownEntries || !own) return CL_INVALID_VALUE;
  // That of another installation may stand in the loader's place.
  if (api::isWatchedByExplain() || hasRole.exchange(true)) return CL_INVALID_OPERATION;
  target = next;
  keepLoaded(caller);
  // The table of an older loader ends before the entry of OpenCL 3.1.
  *ownEntries = std::min(entries, kEntries + 1);
  *own = &kTable;
  return CL_SUCCESS;
}

}  // namespace

std::optional<vendor::OpenCl> takeLayerTarget() {
  hasRole = true;
  if (!target) return std::nullopt;
  vendor::OpenCl next{};
#define CLARIFY_CALL(name, ...) next.name = target.load()->name;
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
  return next;
}

}  // namespace clarify::explain

#define CLARIFY_EXPORT extern "C" __attribute__((visibility("default")))

CLARIFY_EXPORT bool clarifyWatchesCalls() { return clarify::explain::hasRole; }

CLARIFY_EXPORT bool clarifyLeavesReportToDriver() { return clarify::explain::WatchedCall::leavesReportToDriver(); }

CLARIFY_EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                                     size_t* param_value_size_ret) {
  return clarify::api::describeLayer("Clarify explain", param_name, param_value_size, param_value,
                                     param_value_size_ret);
}

CLARIFY_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                                  const cl_icd_dispatch** layer_dispatch_ret) {
  return clarify::explain::startLayer(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                                      layer_dispatch_ret);
}

/// Khronos's loader calls this in place of clInitLayer. No property is defined yet.
CLARIFY_EXPORT cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                                cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret,
                                                const cl_properties* properties) {
  if (properties && *properties != 0) return CL_INVALID_PROPERTY;
  return clarify::explain::startLayer(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                                      layer_dispatch_ret);
}
