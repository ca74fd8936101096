#include "cli/summary.hpp"

#include <algorithm>
#include <map>

#include "report/suppressions.hpp"

namespace clarify::cli {
namespace {

/// More than this would bury the rest. `--report` has them all.
constexpr size_t kMostOfRuleInFull = 3;
constexpr size_t kMostOfRule = 10;
constexpr size_t kMostNames = 8;
constexpr size_t kMostSuppressions = 5;

std::string counted(size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

template <class Names>
std::string firstOf(const Names& names, std::string_view separator) {
  const std::vector shown(names.begin(), std::next(names.begin(), std::min(names.size(), kMostNames)));
  return join(shown, separator, [](const auto& name) { return printable(format("{}", name)); }) +
         (shown.size() == names.size() ? "" : format("{}and {} more", separator, names.size() - shown.size()));
}

std::string placeOf(const Report& report) {
  if (report.places.empty()) return report.site ? report.site->text() : "";
  const FilePlace place = report.places.front().shown();
  const bool isInNoFile = place.file == kProgramTextName && report.site;
  return format("{}:{}{}", place.file, place.line, isInNoFile ? ", from " + report.site->text() : "");
}

std::string entryFor(const Finding& finding) {
  const Report& report = finding.report;
  std::string text = format("  {} {}: {}\n    {}", report.isError() ? "error" : "warning", infoOf(report.rule).name,
                            printable(report.message), finding.count == 1 ? "once" : counted(finding.count, "time"));
  if (!finding.ranks.empty()) {
    text += format(" in rank{} {}", finding.ranks.size() == 1 ? "" : "s", firstOf(finding.ranks, ", "));
  } else if (finding.processes.size() > 1) {
    text += format(" in {} processes", finding.processes.size());
  }
  if (const std::string place = placeOf(report); !place.empty()) text += " at " + printable(place);
  if (!finding.tests.empty())
    text += format(", in {}:\n      {}", counted(finding.tests.size(), "test"), firstOf(finding.tests, "\n      "));
  return text + '\n';
}

std::string offerSuppressions(const std::vector<Finding>& findings, const SummaryOptions& options) {
  std::vector<std::string> entries;
  for (const Finding& finding : findings) {
    const bool fails = finding.report.isError() ? options.failsOnErrors : options.failsOnWarnings;
    if (!fails || entries.size() == kMostSuppressions) continue;
    const std::string entry = join(split(suppressionFor(finding.report), '\n'), "",
                                   [](const std::string& line) { return format("    {}\n", line); });
    if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
  }
  return entries.empty()
             ? ""
             : "  To accept a finding, put its entry in a file and name that with --suppress:\n" + join(entries, "");
}

}  // namespace

std::string summaryOf(const std::vector<Finding>& findings, const SummaryOptions& options) {
  if (findings.empty()) return {};
  std::string unseen;
  std::string entries;
  std::map<Rule, size_t> counts;
  for (const Finding& finding : findings) {
    const size_t number = ++counts[finding.report.rule];
    if (!finding.wasSeen && number <= kMostOfRuleInFull) unseen += toText(finding.report, options.inColour);
    if (number <= kMostOfRule) entries += entryFor(finding);
  }
  for (const auto& [rule, count] : counts) {
    if (count > kMostOfRule)
      entries += format("  and {} more of {}, which --report FILE keeps\n", count - kMostOfRule, infoOf(rule).name);
  }
  const size_t errors =
      std::ranges::count_if(findings, [](const Finding& finding) { return finding.report.isError(); });
  std::vector<std::string> totals;
  if (errors != 0) totals.push_back(counted(errors, "error"));
  if (errors != findings.size()) totals.push_back(counted(findings.size() - errors, "warning"));
  return format("{}\nclarify: {} in all\n{}{}", unseen, join(totals, " and "), entries,
                offerSuppressions(findings, options));
}

}  // namespace clarify::cli
