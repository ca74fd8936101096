#pragma once

#include "api/commits.hpp"

// Keeps the stand-ins in step with the driver, by applying a call's commit to them in place of running it.

namespace clarify::explain {

/// How the driver answered a call.
struct Outcome {
  cl_int code = CL_SUCCESS;
  void* result = nullptr;
  cl_event event = nullptr;
};

/// For a call that the driver has carried out. `call` is its name.
void track(api::NamedCommit& commit, const char* call, const Outcome& outcome);

/// For a new handle that has no stand-in. Whatever its address stood for is gone, so it will be adopted.
void forget(const void* handle);

/// Adds a mapping that the rules refused, but that the driver made all the same.
void trackRefusedMapping(cl_mem memory, const void* pointer);
/// The same for a command that the driver recorded.
void trackRefusedRecording(cl_command_buffer_khr buffer, const cl_sync_point_khr* syncPoint);

}  // namespace clarify::explain
