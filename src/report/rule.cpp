#include "report/rule.hpp"

#include <array>

#include "support/text.hpp"

namespace clarify {
namespace {

constexpr std::array kRules = {
#define CLARIFY_RULE(identifier, name, severity, summary) RuleInfo{name, Severity::severity, summary},
#include "report/rules.inc"
#undef CLARIFY_RULE
};

}  // namespace

std::span<const RuleInfo> allRules() { return kRules; }
const RuleInfo& infoOf(Rule rule) { return kRules.at(static_cast<size_t>(rule)); }

std::string noSuchRule(std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(kRules.size());
  for (const RuleInfo& rule : kRules) names.push_back(rule.name);
  const std::string_view nearest = nearestName(name, names);
  return format("there is no rule '{}'; {}", name,
                nearest.empty() ? "'clarify rules' lists them" : format("did you mean '{}'?", nearest));
}

}  // namespace clarify
