#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "report/rule.hpp"
#include "support/text.hpp"

namespace clarify::cli {

int showRules(const std::string& name) {
  std::vector<std::string_view> names;
  for (const RuleInfo& rule : allRules()) {
    names.push_back(rule.name);
    if (name.empty() || rule.name == name) std::cout << format("{:<30}{}\n", rule.name, rule.summary);
  }
  if (name.empty() || std::ranges::count(names, name)) return 0;
  const std::string_view nearest = nearestName(name, names);
  throw std::runtime_error(
      format("there is no rule '{}'; {}", name,
             nearest.empty() ? "'clarify rules' lists them" : format("did you mean '{}'?", nearest)));
}

}  // namespace clarify::cli
