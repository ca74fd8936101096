#include "cli/child_process.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <system_error>

#include "support/file.hpp"
#include "support/processes.hpp"

namespace clarify::cli {
namespace {

/// Returns only if the command cannot be run.
int replaceProcess(Words words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  std::cerr << "clarify: cannot run '" << words.front() << "': " << std::generic_category().message(error) << '\n';
  if (error == ENOENT && words.front().find('/') == std::string::npos && access(words.front().c_str(), F_OK) == 0)
    std::cerr << "clarify: to run the file in this folder, put ./ or its interpreter, such as python3, before it\n";
  return error == ENOENT ? kNotFound : kCannotRun;
}

}  // namespace

ChildProcess::ChildProcess(const Words& command) {
  sigset_t before;
  sigfillset(&awaited_);
  // A shell learns that its job has stopped only if this process stops too.
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited_, number);
  sigprocmask(SIG_BLOCK, &awaited_, &before);
  const auto childAction = std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throwSystemError("cannot start a process");
  if (id_ != 0) return;
  // SIGKILL cannot be caught and passed on, so the system is asked to kill the child when this process dies.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  std::signal(SIGCHLD, childAction);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  _exit(replaceProcess(command));
}

std::optional<siginfo_t> ChildProcess::await(std::optional<std::chrono::milliseconds> patience) {
  const int64_t milliseconds = patience.value_or(std::chrono::milliseconds()).count();
  const timespec limit{milliseconds / 1000, milliseconds % 1000 * 1000000};
  siginfo_t received{};
  if (sigtimedwait(&awaited_, &received, patience ? &limit : nullptr) > 0 && received.si_signo != SIGCHLD)
    return received;
  if (int status = 0; waitpid(id_, &status, WNOHANG) == id_) status_ = status;
  return std::nullopt;
}

void ChildProcess::passOn(const siginfo_t& signal) const {
  // Signals from the terminal go to the whole process group, so the child has got them already.
  if (signal.si_code != SI_KERNEL) kill(id_, signal.si_signo);
}

void ChildProcess::endFamily() {
  using namespace std::chrono_literals;
  // A launcher such as mpirun gets a moment to end its ranks on other machines.
  const std::vector<pid_t> family = familyOf(id_);
  for (const pid_t member : family) kill(member, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (!status_ && std::chrono::steady_clock::now() < deadline) await(100ms);
  for (const pid_t member : family) {
    if (member != id_ || !status_) kill(member, SIGKILL);
  }
  while (!status_) await(std::nullopt);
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
