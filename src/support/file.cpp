#include "support/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace clarify {

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) ::close(number_);
}

void throwSystemError(const std::string& action) { throw std::system_error(errno, std::generic_category(), action); }

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

std::optional<std::string> readAll(int descriptor) {
  std::string contents;
  std::array<char, 16384> block{};
  while (true) {
    const ssize_t count = ::pread(descriptor, block.data(), block.size(), static_cast<off_t>(contents.size()));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return std::nullopt;
    if (count == 0) return contents;
    contents.append(block.data(), count);
  }
}

std::optional<std::string> readFile(const std::filesystem::path& path) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? readAll(file.get()) : std::nullopt;
}

void appendToExistingFile(const std::filesystem::path& path, std::string_view bytes) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (file) writeAll(file.get(), bytes);
}

bool replaceFile(const std::filesystem::path& path, std::string_view bytes) {
  std::string temporary = path.string() + ".XXXXXX";
  const FileDescriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return false;
  if (writeAll(file.get(), bytes) && ::rename(temporary.c_str(), path.c_str()) == 0) return true;
  ::unlink(temporary.c_str());
  return false;
}

FileDescriptor createMemoryFile(const std::string& name, std::string_view bytes) {
  constexpr size_t kLongestName = 200;
  FileDescriptor file(::memfd_create(name.substr(0, kLongestName).c_str(), MFD_CLOEXEC));
  if (!file || !writeAll(file.get(), bytes)) throwSystemError("cannot create a file in memory");
  return file;
}

}  // namespace clarify
