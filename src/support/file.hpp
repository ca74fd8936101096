#pragma once

#include <cerrno>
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

/// Throws std::system_error. Its text is the action, the system's text for the error, and any `ulimit` behind it.
[[noreturn]] void throwSystemError(const std::string& action, int error = errno);

/// Returns false and sets `errno` if it fails. Like every write here, it never raises SIGXFSZ or SIGPIPE.
bool writeAll(int descriptor, std::string_view bytes);
/// Creates or overwrites the file. Throws std::system_error, and then leaves no file behind.
void writeFile(const std::filesystem::path& path, std::string_view bytes);
/// Reads a whole file from its start, whatever the descriptor's position.
std::optional<std::string> readAll(int descriptor);
std::optional<std::string> readFile(const std::filesystem::path& path);

/// Equal for descriptors of the same file, terminal or pipe.
std::string identityOfFile(int descriptor);

void appendToExistingFile(const std::filesystem::path& path, std::string_view bytes);

/// Tells another process that something has happened, through a file that it made for the purpose. The text is appended
/// and the time of modification is set, since that also works when the disk is full or `ulimit -f` is 0.
void raiseFlagFile(const std::filesystem::path& path, std::string_view text);

/// A path by which this process and its helpers reach its working directory. That is the usual path where it works, and
/// a link under /proc if the directory was deleted or a folder above it may not be searched.
std::filesystem::path workingDirectory();

/// Writes a temporary file and renames it, so readers see the old contents or the new but never a part. Only the user
/// may read the file.
bool replaceFile(const std::filesystem::path& path, std::string_view bytes);

/// Creates a file that exists only in memory (memfd_create). Throws std::system_error.
FileDescriptor createMemoryFile(const std::string& name, std::string_view bytes = {});

}  // namespace clarify
