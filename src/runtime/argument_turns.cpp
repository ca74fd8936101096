#include "runtime/argument_turns.hpp"

#include <algorithm>
#include <utility>

namespace clarify {

void ArgumentTurns::noteSet(size_t index, int thread, bool changesValue) {
  constexpr size_t kMostRemembered = 64;
  // A thread that sets the argument anew does not count on its earlier value.
  std::erase_if(replacements_, [&](const Replacement& replacement) {
    const ContestedArgument& argument = replacement.argument;
    return argument.index == index && argument.firstThread == thread && !replacement.firstHasLaunched;
  });
  if (setters_.size() <= index) setters_.resize(index + 1);
  const int earlier = std::exchange(setters_[index], thread);
  if (earlier == 0 || earlier == thread || !changesValue) return;
  if (replacements_.size() == kMostRemembered) replacements_.erase(replacements_.begin());
  replacements_.push_back({{index, earlier, thread}});
}

std::optional<ContestedArgument> ArgumentTurns::noteLaunch(int thread) {
  setters_.clear();
  for (Replacement& replacement : replacements_) {
    replacement.firstHasLaunched |= replacement.argument.firstThread == thread;
    replacement.secondHasLaunched |= replacement.argument.secondThread == thread;
    if (!replacement.firstHasLaunched || !replacement.secondHasLaunched) continue;
    const ContestedArgument argument = replacement.argument;
    replacements_.clear();
    return argument;
  }
  return std::nullopt;
}

}  // namespace clarify
