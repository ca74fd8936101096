#include "report/report.hpp"

#include <sstream>

#include "report/names.hpp"

namespace clarify {

std::string toText(const Report& report) {
  const RuleInfo& rule = infoOf(report.rule);
  std::string text =
      format("{}[{}]: {}\n", rule.severity == Severity::Warning ? "warning" : "error", rule.name, report.message);
  if (!report.call.empty())
    text += format("  call: {} returned {} ({})\n", report.call, errorName(report.code), report.code);
  for (const std::string& note : report.notes) text += format("  note: {}\n", note);
  std::istringstream excerpt(report.excerpt);
  for (std::string line; std::getline(excerpt, line);) text += format("    {}\n", line);
  for (const std::string& help : report.helps) text += format("  help: {}\n", help);
  return text;
}

}  // namespace clarify
