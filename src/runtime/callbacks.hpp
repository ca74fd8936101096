#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace clarify {

enum class CallbackKind : uint8_t { Event, Build, Destructor };

/// Calls one of the application's callbacks. No lock may be held.
///
/// A callback that falls due inside another of its kind is deferred until that has returned. So a callback may start
/// the next step of a chain of any length. Deferred callbacks move to a thread of their own in two cases: the running
/// one takes so long that it may be waiting for them, or the chain goes on for so long that it may be endless.
void invokeCallback(CallbackKind kind, std::function<void()> callback);

/// Whether the application has ever asked for a callback at the destruction of an object.
inline std::atomic<bool> hasDestructorCallbacks = false;

/// Whether this thread is inside a callback of that kind.
bool isInCallback(CallbackKind kind);

}  // namespace clarify
