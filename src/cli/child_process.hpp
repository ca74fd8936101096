#pragma once

#include <chrono>
#include <csignal>
#include <optional>

#include "cli/commands.hpp"

namespace clarify::cli {

/// The statuses that a shell gives for a command that it cannot start.
inline constexpr int kCannotRun = 126;
inline constexpr int kNotFound = 127;

/// Runs the user's command. From then on this process handles its signals only in `await`.
class ChildProcess {
 public:
  explicit ChildProcess(const Words& command);

  pid_t id() const { return id_; }
  /// As waitpid gives it, once the child has ended.
  std::optional<int> status() const { return status_; }

  /// Returns when a signal has come, the child has ended, or the time has passed. Gives the signal, if it is one for
  /// the child.
  std::optional<siginfo_t> await(std::optional<std::chrono::milliseconds> patience);
  void passOn(const siginfo_t& signal) const;
  /// Ends the child and all processes that descend from it.
  void endFamily();

 private:
  sigset_t awaited_{};
  pid_t id_;
  std::optional<int> status_;
};

/// Returns the exit status of a child that exited. If the child was killed, this process raises the same signal.
int endLike(int waitStatus);

}  // namespace clarify::cli
