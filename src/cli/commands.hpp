#pragma once

#include <string>
#include <vector>

// The subcommands. Each returns the exit status, and throws std::exception with a message for the user.

namespace clarify::cli {

class Session;
struct Invocation;

using Words = std::vector<std::string>;

struct CheckRequest {
  Words checks;         ///< Empty for all.
  Words kernels;        ///< Empty for all.
  unsigned launch = 0;  ///< Zero for all.
  bool reportsLeaks = false;
};
/// This and `debugCommand` return a status as waitpid gives it.
int checkCommand(Session& session, const Invocation& invocation, const CheckRequest& request);

struct DebugRequest {
  std::string kernel;   ///< Empty for all.
  unsigned launch = 0;  ///< Zero for all.
  std::vector<size_t> item;
  Words gdbCommands;
  std::string interpreter;
};
int debugCommand(Session& session, const Words& command, const DebugRequest& request);

int listDevices();
int showCache(bool clear);

/// Explains one rule, or lists those of an error code, or lists all if the name is empty.
int showRules(const std::string& name);
int writeRuleReference();

int listProfiles();
/// `device` is a shipped profile, an installed device's index or a part of its name, or empty for the first GPU.
/// Without a path it writes to stdout.
int writeProfile(const std::string& device, const std::string& path);

struct FitRequest {
  Words files;
  std::string kernel;  ///< Empty for all.
  std::vector<size_t> local;
  Words profiles;  ///< Empty for all that are shipped.
  Words buildOptions;
};
int showFit(const FitRequest& request);

}  // namespace clarify::cli
