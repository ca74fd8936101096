#include "cli/choice.hpp"
#include "cli/environment.hpp"
#include "cli/session.hpp"
#include "cli/supervisor.hpp"
#include "support/check_set.hpp"

namespace clarify::cli {

int checkCommand(Session& session, const Invocation& invocation, const CheckRequest& request) {
  for (const std::string& name : request.checks) {
    if (!checkNamed(name))
      throw std::runtime_error(format("--checks has no '{}'; {}", name, suggest(name, kCheckNames)));
  }
  setVariable("CLARIFY_CHECK", "1");
  if (!request.checks.empty()) setVariable("CLARIFY_CHECKS", join(request.checks, ","));
  if (request.reportsLeaks) setVariable("CLARIFY_LEAKS", "1");
  const FlagFile hasChosen = selectLaunches(session, request.kernels, request.launch);
  const int status = session.runOnClarify(invocation);
  if ((!request.kernels.empty() || request.launch != 0) && session.hasReachedDriver())
    warnOfUnmatchedChoice(request.kernels, request.launch, Notes(session.folder().path()), hasChosen.isRaised(),
                          "checked");
  return status;
}

int debugCommand(Session& session, const Words& command, const DebugRequest& request) {
  if (!request.kernel.empty()) setVariable("CLARIFY_DEBUG_KERNEL", request.kernel);
  if (request.launch != 0) setVariable("CLARIFY_DEBUG_LAUNCH", std::to_string(request.launch));
  if (!request.item.empty()) setVariable("CLARIFY_DEBUG_ITEM", join(request.item, ","));
  setVariable("CLARIFY_DEBUG_DIR", session.folder().path());
  Words words = {"gdb", "-q", "-x", installed("gdb_commands.py")};
  words.push_back(request.interpreter.empty() ? "--eval-command=run" : "--interpreter=" + request.interpreter);
  for (const std::string& line : request.gdbCommands) words.insert(words.end(), {"-ex", line});
  // gdb cannot start a script, so it starts a shell and follows its exec of the command.
  words.insert(words.end(), {"--args", "/bin/sh", "-c", "exec \"$@\"", "clarify"});
  words.insert(words.end(), command.begin(), command.end());
  const FlagFile hasChosen = selectLaunches(session, {}, 0);
  const int status = runUnwatched(words);
  const Notes notes(session.folder().path());
  if (!notes.launchedKernels.empty())
    warnOfUnmatchedChoice({request.kernel}, request.launch, notes, hasChosen.isRaised(), "debugged");
  return status;
}

}  // namespace clarify::cli
