// The compiler process. It answers requests on a socket until the driver closes it.

#include <malloc.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "compiler/build.hpp"
#include "compiler/generate.hpp"
#include "compiler/limits.hpp"
#include "protocol/channel.hpp"
#include "protocol/revision.hpp"
#include "support/file.hpp"
#include "support/resource_limits.hpp"

namespace clarify::compiler {
namespace {

std::string answer(const Request& request) {
  const Deadline deadline;
  if (const auto* buildRequest = std::get_if<BuildRequest>(&request)) return encode(build(*buildRequest));
  return encode(generateCode(std::get<CodeRequest>(request)));
}

[[noreturn]] void serve() {
  while (const auto message = receiveMessage(kCompilerSocket)) {
    if (!sendMessage(kCompilerSocket, answer(decode<Request>(*message)))) break;
    if (shouldRetire()) break;
  }
  _exit(0);
}

/// The application may wait for the end of a pipe, which would never come while the compiler held it open.
void closeInheritedFiles() {
  std::vector<int> descriptors;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    descriptors.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : descriptors) {
    if (descriptor > kCompilerSocket) close(descriptor);
  }
}

/// A child of the application may keep the socket open after the application has gone.
void waitUntilDriverIsGone(int application) {
  std::array<pollfd, 2> ends = {{{.fd = kCompilerSocket, .events = POLLRDHUP}, {.fd = application, .events = POLLIN}}};
  while (poll(ends.data(), ends.size(), -1) <= 0) {
  }
}

}  // namespace
}  // namespace clarify::compiler

int main(int count, char** arguments) {
  using namespace clarify::compiler;
  struct stat channel{};
  if (fstat(clarify::kCompilerSocket, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
    std::fputs("clarify-compiler is started by the Clarify driver. See 'clarify --help'.\n", stderr);
    return 2;
  }
  if (count != 2 || arguments[1] != clarify::protocolRevision()) {
    clarify::writeAll(STDERR_FILENO, clarify::kOtherRevisionMessage);
    return 2;
  }
  closeInheritedFiles();
  constexpr long kPidfdOpen = 434;  // The oldest headers that Clarify is built with lack its name.
  const auto application = static_cast<int>(syscall(kPidfdOpen, getppid(), 0));
  // An application that waits for all its children must not wait for us.
  const pid_t child = fork();
  if (child < 0) exceedUlimit("Clarify's compiler cannot start its process: " + clarify::describeError(errno));
  if (child > 0) _exit(0);
  // A second heap would reserve address space that counts against the limit.
  mallopt(M_ARENA_MAX, 1);
  startWithinLimits(serve);
  waitUntilDriverIsGone(application);
  _exit(0);
}
