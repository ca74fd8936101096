#pragma once

#include <functional>

namespace clarify {

/// Calls one of the application's callbacks. Callbacks never nest: one that falls due inside another is deferred until
/// that has returned. So a callback may enqueue the next step of a chain of any length. No lock may be held.
void invokeCallback(std::function<void()> callback);

/// For a thread that is about to block. If it is inside a callback, the deferred ones move to another thread, since
/// they may be what it waits for.
void releaseDeferredCallbacks();

}  // namespace clarify
