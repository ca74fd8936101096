// The compiler process. It answers requests on a socket until the driver closes it.

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>  // LLVM 19 forgets this in thread.h.

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "compiler/build.hpp"
#include "compiler/generate.hpp"
#include "protocol/channel.hpp"
#include "support/file.hpp"

namespace clarify::compiler {
namespace {

/// Clang recurses once for each level of nesting in the source.
constexpr unsigned kStackBytes = 512U << 20;

std::string answer(const Request& request) {
  if (const auto* buildRequest = std::get_if<BuildRequest>(&request)) return encode(build(*buildRequest));
  return encode(generateCode(std::get<CodeRequest>(request)));
}

[[noreturn]] void serve() {
  while (const auto message = receiveMessage(kCompilerSocket)) {
    if (!sendMessage(kCompilerSocket, answer(decode<Request>(*message)))) break;
  }
  _exit(0);
}

/// The driver is not our parent, so it learns of a crash from what we wrote to stderr.
void describeCrashes() {
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    std::signal(number, [](int received) {
      writeAll(STDERR_FILENO, sigdescr_np(received));
      _exit(1);
    });
  }
}

void waitUntilDriverIsGone() {
  pollfd socket{.fd = kCompilerSocket, .events = POLLRDHUP, .revents = 0};
  while (poll(&socket, 1, -1) <= 0) {
  }
}

}  // namespace
}  // namespace clarify::compiler

int main() {
  using namespace clarify::compiler;
  struct stat channel{};
  if (fstat(clarify::kCompilerSocket, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
    std::fputs("clarify-compiler is started by the Clarify driver. See 'clarify --help'.\n", stderr);
    return 2;
  }
  // An application that waits for all its children must not wait for us.
  if (fork() > 0) _exit(0);
  describeCrashes();
  llvm::thread(std::optional(kStackBytes), serve).detach();
  waitUntilDriverIsGone();
  _exit(0);
}
