// The compiler process. It answers requests on a socket until the driver closes it.

#include <malloc.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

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
  const auto application = static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0));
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
