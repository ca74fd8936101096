#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clarify {

/// The compiler writes this and a sentence to its stderr, and ends, when a program passes one of its limits.
inline constexpr std::string_view kLimitMark = "clarify-limit: ";
/// It writes this instead when the limit is one that the user has set with `ulimit`.
inline constexpr std::string_view kUlimitMark = "clarify-ulimit: ";

/// The descriptor on which the compiler finds its socket.
inline constexpr int kCompilerSocket = 3;

/// Length-prefixed messages on a stream socket. Both fail, without a signal, once the peer is gone.
bool sendMessage(int socket, std::string_view message);
std::optional<std::string> receiveMessage(int socket);

}  // namespace clarify
