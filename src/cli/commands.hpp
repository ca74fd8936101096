#pragma once

#include <string>
#include <vector>

// The subcommands. Each returns the exit status, and throws std::exception with a message for the user.

namespace clarify::cli {

class FlagFile;

using Words = std::vector<std::string>;

/// Replaces this process with the command, which so gets its signals and gives its exit status. Returns only if the
/// command cannot be run.
int runCommand(const Words& command);
/// Runs the command as a child and passes signals on to it. Returns its status as waitpid gives it.
int superviseCommand(const Words& command);
/// Supervises the command, and warns with `never-reached` if it ends without having loaded the driver.
int runOnClarify(const Words& command);
/// Does the same with a flag file of the caller's, which the driver raises when it is loaded.
int runExpectingUse(const Words& command, const FlagFile& isReached);
/// Returns the exit status of a child that exited. If the child was killed, this process raises the same signal.
int endLike(int waitStatus);

struct CheckRequest {
  Words checks;         ///< Empty for all.
  Words kernels;        ///< Empty for all.
  unsigned launch = 0;  ///< Zero for all.
  bool reportsLeaks = false;
};
int checkCommand(const Words& command, const CheckRequest& request);

struct DebugRequest {
  std::string kernel;  ///< Empty for all.
  std::vector<size_t> item;
  Words gdbCommands;
  std::string interpreter;
};
int debugCommand(const Words& command, const DebugRequest& request);

int listDevices();
int showCache(bool clear);

/// Explains one rule, or lists all if the name is empty.
int showRules(const std::string& name);
int writeRuleReference();

int listProfiles();
/// `device` is an index or a part of a name, or empty for the first GPU. Without a path it writes to stdout.
int writeProfile(const std::string& device, const std::string& path);

struct FitRequest {
  std::string file;
  std::string kernel;  ///< Empty for all.
  std::vector<size_t> local;
  Words profiles;  ///< Empty for all that are shipped.
  Words buildOptions;
};
int showFit(const FitRequest& request);

}  // namespace clarify::cli
