#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>
#include <system_error>

#include "cli/commands.hpp"
#include "support/file.hpp"

namespace clarify::cli {

int runCommand(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  std::cerr << "clarify: cannot run '" << command.front() << "': " << std::generic_category().message(error) << '\n';
  // As a shell would.
  return error == ENOENT ? 127 : 126;
}

int superviseCommand(const Words& command) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&awaited, number);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto childAction = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throwSystemError("cannot start a process");
  if (child == 0) {
    std::signal(SIGCHLD, childAction);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    _exit(runCommand(command));
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    siginfo_t received{};
    // The terminal's signals reach the child by themselves.
    if (sigwaitinfo(&awaited, &received) > 0 && received.si_signo != SIGCHLD && received.si_code != SI_KERNEL)
      kill(child, received.si_signo);
  }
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
