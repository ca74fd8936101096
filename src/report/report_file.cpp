#include "report/report_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "support/digest.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/mpi_launcher.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

constexpr const char* kJobVariable = "CLARIFY_JOB";

/// Read on loading, since a worker's getenv would race with the application's setenv.
const Immortal<std::string> currentJob([] {
  const char* job = std::getenv(kJobVariable);
  return job ? job : "";
}());

[[noreturn]] void cannotWrite(const fs::path& path, int error = errno) {
  throwSystemError(format("cannot write reports to {}", path.string()), error);
}

/// The file stays locked until this process closes it. On NFS, appending is only safe under a lock. A file system that
/// has no locks is used without one.
FileDescriptor openLocked(const fs::path& path) {
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) cannotWrite(path);
  const struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  while (fcntl(file.get(), F_SETLKW, &whole) != 0 && errno == EINTR) {
  }
  return file;
}

}  // namespace

void startReportFile(const fs::path& path) {
  const bool isRank = launcherRank().has_value();
  const std::string name = isRank ? launcherJob() : "";
  const std::string job = name.empty() ? "" : digest({name}).substr(0, 16);
  job.empty() ? unsetenv(kJobVariable) : setenv(kJobVariable, job.c_str(), 1);
  *currentJob = job;
  if (fs::is_fifo(path)) return;
  const FileDescriptor file = openLocked(path);
  if (!fs::is_regular_file(path) || fs::file_size(path) == 0) return;

  // Closing any descriptor of the file gives up the lock, so this one stays open to the end.
  std::ifstream contents(path);
  std::string firstLine;
  std::getline(contents, firstLine);
  if (!firstLine.starts_with(R"({"format":)")) {
    throw std::runtime_error(
        format("{} is no report file, so it is not overwritten; choose another name", path.string()));
  }
  // If the launcher gives its job no name, old lines are kept, since they may be another rank's.
  const bool isOfThisJob = isRank && (job.empty() || firstLine.find(format(R"("job":"{}")", job)) != std::string::npos);
  if (!isOfThisJob && ftruncate(file.get(), 0) != 0) cannotWrite(path);
}

std::string reportFileJob() { return *currentJob; }

void appendToReportFile(const fs::path& path, std::string_view line) {
  // The file is opened each time, since some programs close descriptors that they do not know.
  const FileDescriptor file = openLocked(path);
  const off_t start = lseek(file.get(), 0, SEEK_END);
  if (writeAll(file.get(), line)) return;
  const int error = errno;
  if (start >= 0) std::ignore = ftruncate(file.get(), start);
  cannotWrite(path, error);
}

}  // namespace clarify
