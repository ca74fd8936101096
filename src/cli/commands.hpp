#pragma once

#include <string>
#include <vector>

// What each subcommand does. They give the exit status, and throw std::exception with a message for the user.

namespace clarify::cli {

class FlagFile;

using Words = std::vector<std::string>;

/// Replaces this process, so signals and the exit status are the command's own.
int runCommand(const Words& command);
/// Runs the command as a child, and passes signals on to it. Gives its status as waitpid does.
int superviseCommand(const Words& command);
/// Supervises the command, and warns with `never-reached` if it ends without having loaded the driver.
int runOnClarify(const Words& command);
/// Does the same with a flag file of the caller's, which the driver raises when it is loaded.
int runExpectingUse(const Words& command, const FlagFile& isReached);
/// Ends this process as that child ended.
int endLike(int waitStatus);

int checkCommand(const Words& command, bool reportsLeaks);

struct DebugRequest {
  std::string kernel;  ///< Empty for all.
  std::vector<size_t> item;
  Words gdbCommands;
  std::string interpreter;
};
int debugCommand(const Words& command, const DebugRequest& request);

int listDevices();
int showCache(bool clear);

/// All rules if the name is empty.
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
