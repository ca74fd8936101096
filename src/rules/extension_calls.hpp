#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <type_traits>

#include "report/newer_opencl.hpp"

namespace clarify {

inline constexpr const char* kUsmExtension = "cl_intel_unified_shared_memory";
inline constexpr const char* kCommandBufferExtension = "cl_khr_command_buffer";

/// The type of a call that records a command with those parameters of its own.
template <class... Parameters>
using RecordingCall = cl_int(cl_command_buffer_khr, cl_command_queue, const cl_properties*, Parameters..., cl_uint,
                             const cl_sync_point_khr*, cl_sync_point_khr*, cl_mutable_command_khr*);

/// The entry points that the dispatch table of OpenCL 3.0 lacks.
struct ExtensionCalls {
  /// Those that `find` does not give, by their name, stay null.
  template <class Find>
  static ExtensionCalls from(Find find) {
    ExtensionCalls calls;
#define CLARIFY_EXTENSION_CALL(name, ...) calls.name = reinterpret_cast<decltype(calls.name)>(find(#name));
#include "rules/extension_calls.inc"
#undef CLARIFY_EXTENSION_CALL
    return calls;
  }

#define CLARIFY_EXTENSION_CALL(name, extension, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
#include "rules/extension_calls.inc"
#undef CLARIFY_EXTENSION_CALL

  /// The one call that OpenCL 3.1 adds. A loader finds it at the end of the dispatch table.
  decltype(::clGetKernelSuggestedLocalWorkSizeKHR)* clGetKernelSuggestedLocalWorkSize = nullptr;
};

/// A dispatch table with the entry of OpenCL 3.1, whether or not the headers have it.
class DispatchTable : public cl_icd_dispatch {
 public:
  static constexpr size_t kEntriesOf30 = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 1;
  using EntryOf31 = decltype(ExtensionCalls::clGetKernelSuggestedLocalWorkSize);

  /// The table must have that entry.
  static EntryOf31 entryOf31(const cl_icd_dispatch& table) {
    return reinterpret_cast<const EntryOf31*>(&table)[kEntriesOf30];
  }
  void setEntryOf31(EntryOf31 entry) { reinterpret_cast<EntryOf31*>(this)[kEntriesOf30] = entry; }

 private:
  [[maybe_unused]] EntryOf31 room_ = nullptr;
};

}  // namespace clarify
