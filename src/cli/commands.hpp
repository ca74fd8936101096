#pragma once

#include <string>
#include <vector>

// What each subcommand does. They give the exit status, and throw std::exception with a message for the user.

namespace clarify::cli {

/// Replaces this process, so signals and the exit status are the command's own.
int runCommand(const std::vector<std::string>& command);
int listDevices();
/// All rules if the name is empty.
int showRules(const std::string& name);
int showCache(bool clear);

}  // namespace clarify::cli
