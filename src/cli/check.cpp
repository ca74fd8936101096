#include <sys/wait.h>

#include <cstdlib>

#include "cli/environment.hpp"
#include "cli/temporary_folder.hpp"
#include "report/publish.hpp"
#include "support/check_set.hpp"
#include "support/text.hpp"

namespace clarify::cli {
namespace {

/// A misspelt kernel would otherwise pass for a run without findings.
void warnThatNoneWasChosen(const CheckRequest& request) {
  publish({.rule = Rule::ChoiceNeverLaunched,
           .message = format("no kernel was checked, since no process made {} of {}",
                             request.launch == 0 ? "a launch" : format("launch {}", request.launch),
                             request.kernels.empty() ? "any kernel" : format("'{}'", join(request.kernels, "' or '"))),
           .helps = {"give --kernel the name that the source has, and --launch a number that the program reaches"}});
}

int runChecked(const Words& command, const CheckRequest& request) {
  const TemporaryFolder folder;
  const FlagFile hasError(folder, "error");
  setenv("CLARIFY_VERDICT", hasError.path().c_str(), 1);
  const FlagFile isReached(folder, "reached");
  const FlagFile hasChosen(folder, "chosen");
  setenv("CLARIFY_CHOICE_WITNESS", hasChosen.path().c_str(), 1);
  const int status = runExpectingUse(command, isReached);
  if ((!request.kernels.empty() || request.launch != 0) && isReached.isRaised() && !hasChosen.isRaised())
    warnThatNoneWasChosen(request);
  return status == 0 && hasError.isRaised() ? W_EXITCODE(1, 0) : status;
}

int runDebugger(const Words& words) {
  const TemporaryFolder folder;
  setenv("CLARIFY_DEBUG_DIR", folder.path().c_str(), 1);
  return superviseCommand(words);
}

}  // namespace

int checkCommand(const Words& command, const CheckRequest& request) {
  for (const std::string& name : request.checks) {
    if (!checkNamed(name))
      throw std::runtime_error(format("--checks has no '{}'; {}", name, suggest(name, kCheckNames)));
  }
  setenv("CLARIFY_CHECK", "1", 1);
  if (!request.checks.empty()) setenv("CLARIFY_CHECKS", join(request.checks, ",").c_str(), 1);
  if (!request.kernels.empty()) setenv("CLARIFY_KERNEL", join(request.kernels, ",").c_str(), 1);
  if (request.launch != 0) setenv("CLARIFY_LAUNCH", std::to_string(request.launch).c_str(), 1);
  if (request.reportsLeaks) setenv("CLARIFY_LEAKS", "1", 1);
  return endLike(runChecked(command, request));
}

int debugCommand(const Words& command, const DebugRequest& request) {
  if (!request.kernel.empty()) setenv("CLARIFY_DEBUG_KERNEL", request.kernel.c_str(), 1);
  if (!request.item.empty()) setenv("CLARIFY_DEBUG_ITEM", join(request.item, ",").c_str(), 1);
  Words words = {"gdb", "-q", "-x", installed("gdb_commands.py")};
  words.push_back(request.interpreter.empty() ? "--eval-command=run" : "--interpreter=" + request.interpreter);
  for (const std::string& line : request.gdbCommands) words.insert(words.end(), {"-ex", line});
  // gdb cannot start a script, so it starts a shell and follows its exec of the command.
  words.insert(words.end(), {"--args", "/bin/sh", "-c", "exec \"$@\"", "clarify"});
  words.insert(words.end(), command.begin(), command.end());
  return endLike(runDebugger(words));
}

}  // namespace clarify::cli
