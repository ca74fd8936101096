#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace clarify {

/// Owns a POSIX file descriptor.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Throws std::system_error for `errno`.
[[noreturn]] void throwSystemError(const std::string& action);

bool writeAll(int descriptor, std::string_view bytes);
/// Reads a whole file from its start, whatever the descriptor's position.
std::optional<std::string> readAll(int descriptor);
std::optional<std::string> readFile(const std::filesystem::path& path);

void appendToExistingFile(const std::filesystem::path& path, std::string_view bytes);

/// Readers see the old contents or the new, never a part. The file is private to the user.
bool replaceFile(const std::filesystem::path& path, std::string_view bytes);

/// An anonymous file that lives in memory.
FileDescriptor createMemoryFile(const std::string& name, std::string_view bytes = {});

}  // namespace clarify
