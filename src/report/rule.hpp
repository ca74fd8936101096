#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace clarify {

enum class Severity : uint8_t {
  Error,
  Warning,
  Probe,  ///< The call fails without a report, since programs make it to find out whether something exists.
};

enum class Rule : uint8_t {
#define CLARIFY_RULE(identifier, name, severity, summary) identifier,
#include "report/rules.inc"
#undef CLARIFY_RULE
};

struct RuleInfo {
  std::string_view name;
  Severity severity;
  std::string_view summary;
};

std::span<const RuleInfo> allRules();
const RuleInfo& infoOf(Rule rule);
/// Returns the error message for an unknown rule name, with a suggestion.
std::string noSuchRule(std::string_view name);

}  // namespace clarify
