#pragma once

#include "cli/endings.hpp"

namespace clarify::cli {

/// Runs the command and watches the records in the folder. Reports a crash, an interruption, or a command or a wait
/// that lasts for `timeout` seconds, unless that is 0. Returns the status as waitpid gives it.
int supervise(const Invocation& invocation, const std::filesystem::path& folder, double timeout);

/// Runs the command, and only passes signals on to it.
int runUnwatched(const Words& command);

}  // namespace clarify::cli
