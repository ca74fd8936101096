#pragma once

#include <functional>
#include <tuple>

#include "api/commits.hpp"

// A driver passes an event, a program or a queue to the application's callback. That handle is valid there even if the
// application has released it, and even if the call that creates it has not returned yet. So the driver is given a
// relay in the callback's place, which keeps the stand-in alive until the callback has returned.

namespace clarify::explain {

struct RelayedCallback {
  void (*function)() = nullptr;
  void* userData = nullptr;
  /// It is called with the callback's handle just before the callback. What it captures lives until just after.
  std::function<void(void* handle)> prepare;
};

/// Gives the user data for `relay`.
void* addRelayedCallback(RelayedCallback callback);
/// Its function is null if it was already taken.
RelayedCallback takeRelayedCallback(void* ticket);

/// The last parameter of every callback is its user data.
template <class Handle, class... Rest>
void relay(Handle handle, Rest... rest) {
  std::tuple<Handle, Rest...> arguments(handle, rest...);
  void*& userData = std::get<sizeof...(Rest)>(arguments);
  const RelayedCallback callback = takeRelayedCallback(userData);
  if (!callback.function) return;
  callback.prepare(handle);
  userData = callback.userData;
  std::apply(reinterpret_cast<void (*)(Handle, Rest...)>(callback.function), arguments);
}

/// These give a RelayedCallback's `prepare`, for the object that the callback will get.
std::function<void(void*)> keepStandIn(cl_event event);
std::function<void(void*)> keepStandIn(cl_program program);
std::function<void(void*)> keepStandIn(cl_command_queue queue);
/// For clLinkProgram, whose callback may come before or after its result. The first call of the returned function makes
/// the program's stand-in.
std::function<void(void*)> trackLinkOnce(std::optional<api::NamedCommit> commit);

}  // namespace clarify::explain
