#include "support/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/resource_limits.hpp"
#include "support/signals.hpp"

namespace clarify {
namespace {

class SystemError : public std::system_error {
 public:
  SystemError(const std::string& action, int error)
      : system_error(error, std::generic_category()), text_(action + ": " + describeError(error)) {}
  const char* what() const noexcept override { return text_.c_str(); }

 private:
  std::string text_;
};

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) ::close(number_);
}

void throwSystemError(const std::string& action, int error) { throw SystemError(action, error); }

bool writeAll(int descriptor, std::string_view bytes) {
  const WriteSignalGuard guard;
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) guard.discardRaised();
    if (written <= 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

void writeFile(const std::filesystem::path& path, std::string_view bytes) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file && writeAll(file.get(), bytes)) return;
  const int error = errno;
  if (std::error_code ignored; file && std::filesystem::is_regular_file(path, ignored)) ::unlink(path.c_str());
  throwSystemError("cannot write " + path.string(), error);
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

std::string identityOfFile(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 ? std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino) : "";
}

void appendToExistingFile(const std::filesystem::path& path, std::string_view bytes) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (file) writeAll(file.get(), bytes);
}

void raiseFlagFile(const std::filesystem::path& path, std::string_view text) {
  appendToExistingFile(path, text);
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

std::filesystem::path workingDirectory() {
  std::error_code error;
  std::filesystem::path path = std::filesystem::current_path(error);
  if (!error && ::access(path.c_str(), F_OK) == 0) return path;
  return "/proc/" + std::to_string(::getpid()) + "/cwd";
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
