#include "cli/choice.hpp"

#include "cli/environment.hpp"
#include "report/publish.hpp"
#include "support/symbols.hpp"

namespace clarify::cli {

void warnOfUnmatchedChoice(const Words& kernels, unsigned launch, const Notes& notes, bool hasChosen,
                           std::string_view purpose) {
  Words unmatched = splitNames(join(kernels, ","));
  std::erase_if(unmatched, [&](const std::string& name) { return notes.chosenKernels.contains(name); });
  if (hasChosen && (unmatched.empty() || notes.chosenKernels.empty())) return;
  Report report{
      .rule = Rule::ChoiceNeverLaunched,
      .message = format("{}no process made {} of {}", hasChosen ? "" : format("no kernel was {}, since ", purpose),
                        launch == 0 ? "a launch" : format("launch {}", launch),
                        unmatched.empty() ? "any kernel" : format("'{}'", join(unmatched, "' or '")))};
  for (const std::string& name : unmatched) {
    const std::string_view nearest = nearestName(name, notes.launchedKernels);
    if (!nearest.empty() && nearest != name) report.helps.push_back(format("did you mean '{}'?", nearest));
  }
  if (report.helps.empty())
    report.helps = {"give --kernel the name that the source has, and --launch a number that the program reaches"};
  publish(report);
}

FlagFile selectLaunches(Session& session, const Words& kernels, unsigned launch) {
  if (!kernels.empty()) setVariable("CLARIFY_KERNEL", join(kernels, ","));
  if (launch != 0) setVariable("CLARIFY_LAUNCH", std::to_string(launch));
  FlagFile hasChosen(session.folder(), "chosen");
  setVariable("CLARIFY_CHOICE_WITNESS", hasChosen.path());
  return hasChosen;
}

}  // namespace clarify::cli
