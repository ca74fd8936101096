#pragma once

#include "cli/commands.hpp"
#include "cli/process_states.hpp"

// The reports for a process that cannot speak for itself, because it has died or is stuck.

namespace clarify::cli {

struct Invocation {
  std::string verb;
  Words profiles;
  Words command;
};

/// `waitStatus` is that of the command, whose own process was `child`.
std::vector<Report> crashReports(const std::vector<ProcessState>& states, pid_t child, int waitStatus,
                                 const Invocation& invocation);

/// `isAdvancing` says that only a wait has lasted so long, and not the command that is running.
Report timeoutReport(const ProcessState& state, double seconds, bool isAdvancing, const Invocation& invocation);
Report interruptionReport(const ProcessState& state, int signal, const Invocation& invocation);

}  // namespace clarify::cli
