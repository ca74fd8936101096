#pragma once

#include <functional>

namespace clarify {

/// Starts a detached thread. It blocks all asynchronous signals, so that they reach the application's own threads.
/// Throws std::system_error.
void startThread(const char* name, std::function<void()> body);

}  // namespace clarify
