#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>
#include <system_error>

#include "cli/commands.hpp"
#include "cli/temporary_folder.hpp"
#include "report/publish.hpp"
#include "rules/process.hpp"
#include "support/file.hpp"

namespace clarify::cli {
namespace {

// These are the statuses that a shell gives.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

}  // namespace

int runCommand(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  std::cerr << "clarify: cannot run '" << command.front() << "': " << std::generic_category().message(error) << '\n';
  return error == ENOENT ? kNotFound : kCannotRun;
}

int superviseCommand(const Words& command) {
  sigset_t awaited;
  sigset_t before;
  sigfillset(&awaited);
  // A shell learns that its job has stopped only if this process stops too.
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, number);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto childAction = std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throwSystemError("cannot start a process");
  if (child == 0) {
    // SIGKILL cannot be caught and passed on, so the system is asked to kill the child when this process dies.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    std::signal(SIGCHLD, childAction);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    _exit(runCommand(command));
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    siginfo_t received{};
    // Signals from the terminal go to the whole process group, so the child has got them already.
    if (sigwaitinfo(&awaited, &received) > 0 && received.si_signo != SIGCHLD && received.si_code != SI_KERNEL)
      kill(child, received.si_signo);
  }
  return status;
}

int runOnClarify(const Words& command) {
  std::optional<TemporaryFolder> folder;
  std::optional<FlagFile> isReached;
  try {
    isReached.emplace(folder.emplace(), "reached");
  } catch (const std::system_error&) {
    return superviseCommand(command);  // With nowhere to write, only the warning `never-reached` is lost.
  }
  return runExpectingUse(command, *isReached);
}

int runExpectingUse(const Words& command, const FlagFile& isReached) {
  const char* outer = std::getenv("CLARIFY_WITNESS");
  const std::string own = isReached.path();
  setenv("CLARIFY_WITNESS", (outer ? format("{}:{}", outer, own) : own).c_str(), 1);
  const int status = superviseCommand(command);
  const bool hasRun = WIFEXITED(status) && WEXITSTATUS(status) != kCannotRun && WEXITSTATUS(status) != kNotFound;
  if (hasRun && !isReached.isRaised()) publish(rules::neverReached(command.front()));
  return status;
}

int endLike(int waitStatus) {
  if (WIFEXITED(waitStatus)) return WEXITSTATUS(waitStatus);
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  std::signal(WTERMSIG(waitStatus), SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(WTERMSIG(waitStatus));
  return 128 + WTERMSIG(waitStatus);
}

}  // namespace clarify::cli
