#pragma once

#include "devices/vendor/queries.hpp"
#include "runtime/handle_table.hpp"
#include "runtime/program.hpp"

// A stand-in is an object of Clarify's runtime that mirrors one of the watched driver's, so that the entry points can
// validate calls about it. Most are made from the call that made the real one. The others are adopted, which means that
// they are made from the driver's answers to queries when their handle is first met.

namespace clarify::explain {

/// The library that the application would have called. The first use also starts the adopting.
const vendor::OpenCl& real();

/// Ends a validation without a verdict, so that the call is passed on in silence.
[[noreturn]] void cannotJudge();

/// Null unless the handle has a usable stand-in of that kind, or can be given one.
std::shared_ptr<Object> findStandIn(const void* handle, ObjectKind kind) noexcept;

template <class Class>
std::shared_ptr<Class> standInFor(const void* handle) {
  return std::static_pointer_cast<Class>(findStandIn(handle, Class::kKind));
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
