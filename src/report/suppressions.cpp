#include "report/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "support/toml_table.hpp"

namespace clarify {
namespace {

bool matches(const std::string& pattern, std::string_view text) {
  return fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

}  // namespace

Suppressions::Suppressions(const std::filesystem::path& file) {
  const TomlTable root = TomlTable::read(file);
  root.requireFormat(1);
  root.allowOnly({"format", "suppress"});
  for (const TomlTable& table : root.tables("suppress")) {
    table.allowOnly({"rule", "kernel", "file", "line", "reason"});
    const Entry& entry = entries_.emplace_back(
        Entry{table.text("rule"), table.text("kernel"), table.text("file"), table.number("line", 1, UINT32_MAX)});
    if (!entry.rule && !entry.kernel && !entry.file && !entry.line) {
      table.fail("rule", "this entry would hide every report; give it a rule, a kernel, a file or a line");
    }
    const auto isMeant = [&](const RuleInfo& rule) { return matches(*entry.rule, rule.name); };
    if (entry.rule && std::ranges::none_of(allRules(), isMeant)) table.fail("rule", noSuchRule(*entry.rule));
  }
}

bool Suppressions::covers(const Report& report) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    const auto isAt = [&](const std::string& file, unsigned line) {
      return entry.line.value_or(line) == line &&
             (!entry.file || matches(*entry.file, file) || matches("*/" + *entry.file, file));
    };
    const bool isInKernel =
        std::ranges::any_of(report.places, [&](const SourcePlace& place) { return isAt(place.file, place.line); });
    const bool isOnHost =
        report.site && (report.places.empty() || entry.file) && isAt(report.site->file, report.site->line);
    return (!entry.rule || matches(*entry.rule, infoOf(report.rule).name)) &&
           (!entry.kernel || (!report.kernel.empty() && matches(*entry.kernel, report.kernel))) &&
           ((!entry.file && !entry.line) || isInKernel || isOnHost);
  });
}

}  // namespace clarify
