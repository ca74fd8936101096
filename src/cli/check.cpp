#include "cli/environment.hpp"
#include "cli/session.hpp"
#include "cli/supervisor.hpp"
#include "report/publish.hpp"
#include "support/check_set.hpp"
#include "support/symbols.hpp"

namespace clarify::cli {
namespace {

/// A misspelt kernel would otherwise pass for a run without findings.
void warnOfUnmatchedChoice(const CheckRequest& request, const Notes& notes, bool hasChosen, std::string_view purpose) {
  Words unmatched = splitNames(join(request.kernels, ","));
  std::erase_if(unmatched, [&](const std::string& name) { return notes.chosenKernels.contains(name); });
  if (hasChosen && (unmatched.empty() || notes.chosenKernels.empty())) return;
  Report report{
      .rule = Rule::ChoiceNeverLaunched,
      .message = format("{}no process made {} of {}", hasChosen ? "" : format("no kernel was {}, since ", purpose),
                        request.launch == 0 ? "a launch" : format("launch {}", request.launch),
                        unmatched.empty() ? "any kernel" : format("'{}'", join(unmatched, "' or '")))};
  for (const std::string& name : unmatched) {
    const std::string_view nearest = nearestName(name, notes.launchedKernels);
    if (!nearest.empty() && nearest != name) report.helps.push_back(format("did you mean '{}'?", nearest));
  }
  if (report.helps.empty())
    report.helps = {"give --kernel the name that the source has, and --launch a number that the program reaches"};
  publish(report);
}

/// Returns the flag that the driver raises at a chosen launch.
FlagFile selectLaunches(Session& session, const CheckRequest& request) {
  if (!request.kernels.empty()) setVariable("CLARIFY_KERNEL", join(request.kernels, ","));
  if (request.launch != 0) setVariable("CLARIFY_LAUNCH", std::to_string(request.launch));
  FlagFile hasChosen(session.folder(), "chosen");
  setVariable("CLARIFY_CHOICE_WITNESS", hasChosen.path());
  return hasChosen;
}

}  // namespace

int checkCommand(Session& session, const Invocation& invocation, const CheckRequest& request) {
  for (const std::string& name : request.checks) {
    if (!checkNamed(name))
      throw std::runtime_error(format("--checks has no '{}'; {}", name, suggest(name, kCheckNames)));
  }
  setVariable("CLARIFY_CHECK", "1");
  if (!request.checks.empty()) setVariable("CLARIFY_CHECKS", join(request.checks, ","));
  if (request.reportsLeaks) setVariable("CLARIFY_LEAKS", "1");
  const FlagFile hasChosen = selectLaunches(session, request);
  const int status = session.runOnClarify(invocation);
  if ((!request.kernels.empty() || request.launch != 0) && session.hasReachedDriver())
    warnOfUnmatchedChoice(request, Notes(session.folder().path()), hasChosen.isRaised(), "checked");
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
  const FlagFile hasChosen = selectLaunches(session, {});
  const int status = runUnwatched(words);
  const Notes notes(session.folder().path());
  if (!notes.launchedKernels.empty())
    warnOfUnmatchedChoice({.kernels = {request.kernel}, .launch = request.launch}, notes, hasChosen.isRaised(),
                          "debugged");
  return status;
}

}  // namespace clarify::cli
