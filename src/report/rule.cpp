#include "report/rule.hpp"

#include <array>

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

}  // namespace clarify
