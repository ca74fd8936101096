#pragma once

#include "devices/vendor/queries.hpp"
#include "runtime/handle_table.hpp"
#include "runtime/program.hpp"

// Objects of Clarify's runtime that stand in for those of the watched driver, so that the entry points can judge a
// call. Most are made by rehearsing the call that made the real one. The rest are adopted by asking the driver.

namespace clarify::explain {

/// The library that the application would have called. The first use also starts the adopting.
const vendor::OpenCl& real();

/// Ends a rehearsal without a verdict.
[[noreturn]] void cannotJudge();

/// Null unless the handle has a stand-in, or can be given one.
template <class Class>
std::shared_ptr<Class> standInFor(const void* handle) {
  try {
    return std::static_pointer_cast<Class>(HandleTable::instance().find(handle, Class::kKind));
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// The driver's own handle for a stand-in.
template <class Handle>
Handle realHandleOf(const Object& object) {
  return static_cast<Handle>(const_cast<void*>(HandleTable::instance().factsOf(object.handle()).handle));
}

/// Learns from a real handle what this driver's objects start with, for isPlausible.
void learnFrom(const void* handle);
/// Whether the value points at something that starts like the driver's objects. It may be any value.
bool isPlausible(const void* handle);

/// Describing a build takes time and may have to wait for it, so that is put off until something depends on it.
void markBuildsStale(cl_program program);
void refreshBuilds(cl_program program);

void refreshStatus(cl_event event);

}  // namespace clarify::explain
