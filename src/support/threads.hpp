#pragma once

#include <functional>

namespace clarify {

/// Starts a thread that nothing joins, and that leaves the application's signals to the application's threads. Throws
/// std::system_error.
void startThread(const char* name, std::function<void()> body);

}  // namespace clarify
