#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The limits that `ulimit` or setrlimit puts on this process.

namespace clarify {

/// The soft limit on a resource such as RLIMIT_AS, or nothing if it is unlimited.
std::optional<uint64_t> resourceLimit(int resource);

/// Names the limits that are set and can cause this `errno` value, as in " (ulimit -n allows 8 open files)". The text
/// is empty if there is none, so it can be appended to any message.
std::string limitsBehind(int error);

/// The system's text for an `errno` value, followed by the limits that can cause it.
std::string describeError(int error);

}  // namespace clarify
