#include "compiler/spirv/forked_task.hpp"

#include <llvm/ADT/StringRef.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/file.hpp"

namespace clarify::compiler {
namespace {

/// The C library puts the program, a file and a function before the condition of a failed assertion.
std::string lastWords(llvm::StringRef output) {
  constexpr size_t kMostBytes = 400;
  const size_t assertion = output.find("Assertion `");
  return output.substr(assertion == llvm::StringRef::npos ? 0 : assertion, kMostBytes).trim().str();
}

}  // namespace

ForkedOutcome runForked(const std::function<std::string()>& task) {
  const FileDescriptor result = createMemoryFile("result");
  const FileDescriptor output = createMemoryFile("output");
  const Shared<bool> isComplete(false);
  const pid_t child = fork();
  if (child < 0) throwSystemError("Clarify's compiler cannot start a process");
  if (child == 0) {
    // The limit on time ends the parent, and with it this process.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output.get(), STDERR_FILENO);
    try {
      *isComplete = writeAll(result.get(), task());
    } catch (const std::exception& error) {
      writeAll(STDERR_FILENO, error.what());
    }
    _exit(0);
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (*isComplete) return {.result = readAll(result.get())};
  return {.failure = lastWords(readAll(output.get()).value_or(""))};
}

}  // namespace clarify::compiler
