#include "protocol/channel.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace clarify {
namespace {

template <class Byte, class Transfer>
bool transferAll(Byte* bytes, size_t size, Transfer transfer) {
  while (size > 0) {
    const ssize_t count = transfer(bytes, size);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes += count;
    size -= count;
  }
  return true;
}

}  // namespace

bool sendMessage(int socket, std::string_view message) {
  const auto send = [&](const char* bytes, size_t size) { return ::send(socket, bytes, size, MSG_NOSIGNAL); };
  const uint64_t size = message.size();
  return transferAll(reinterpret_cast<const char*>(&size), sizeof size, send) &&
         transferAll(message.data(), message.size(), send);
}

std::optional<std::string> receiveMessage(int socket) {
  const auto receive = [&](char* bytes, size_t size) { return ::recv(socket, bytes, size, 0); };
  uint64_t size = 0;
  if (!transferAll(reinterpret_cast<char*>(&size), sizeof size, receive)) return std::nullopt;
  std::string message(size, '\0');
  if (!transferAll(message.data(), message.size(), receive)) return std::nullopt;
  return message;
}

}  // namespace clarify
