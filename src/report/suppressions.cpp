#include "report/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "report/json.hpp"
#include "support/symbols.hpp"
#include "support/toml_table.hpp"

namespace clarify {
namespace {

bool matches(const std::string& pattern, std::string_view text) {
  return fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

/// A TOML string with a pattern that matches just this text. JSON's strings are TOML's too.
std::string patternFor(std::string_view text) {
  std::string pattern;
  for (const char character : text) {
    if (std::string_view("*?[\\").find(character) != std::string_view::npos) pattern += '\\';
    pattern += character;
  }
  return toLine(pattern);
}

}  // namespace

Suppressions::Suppressions(const std::filesystem::path& file) {
  const TomlTable root = TomlTable::read(file);
  root.requireFormat(1);
  root.allowOnly({"format", "suppress"});
  for (const TomlTable& table : root.tables("suppress")) {
    table.allowOnly({"rule", "kernel", "file", "line", "reason"});
    const Entry& entry = entries_.emplace_back(Entry{table.text("rule"), table.text("kernel"), table.text("file"),
                                                     table.number("line", 1, UINT32_MAX), table.place()});
    if (!entry.rule && !entry.kernel && !entry.file && !entry.line) {
      table.fail("rule", "this entry would hide every report; give it a rule, a kernel, a file or a line");
    }
    const auto isMeant = [&](const RuleInfo& rule) { return matches(*entry.rule, rule.name); };
    if (entry.rule && std::ranges::none_of(allRules(), isMeant)) table.fail("rule", noSuchRule(*entry.rule));
  }
}

bool Suppressions::covers(const Entry& entry, const Report& report) {
  const auto isAt = [&](const auto& place) {
    return entry.line.value_or(place.line) == place.line &&
           (!entry.file || matches(*entry.file, place.file) || matches("*/" + *entry.file, place.file));
  };
  // A line may be counted in the program's text or in the user's file, so an entry holds whether or not that is found.
  const bool isInKernel =
      std::ranges::any_of(report.places, [&](const SourcePlace& place) { return isAt(place) || isAt(place.shown()); });
  const auto isInWrapper = [&](const HostPlace& site) {
    return std::ranges::any_of(std::span(site.stack).first(site.depth), isAt);
  };
  const bool isOnHost = report.site && (report.places.empty() || entry.file) &&
                        (isAt(*report.site) || (entry.file && isInWrapper(*report.site)));
  return (!entry.rule || matches(*entry.rule, infoOf(report.rule).name)) &&
         (!entry.kernel || (!report.kernel.empty() && (matches(*entry.kernel, report.kernel) ||
                                                       matches(*entry.kernel, readableKernelName(report.kernel))))) &&
         ((!entry.file && !entry.line) || isInKernel || isOnHost);
}

std::vector<size_t> Suppressions::covering(const Report& report) const {
  std::vector<size_t> found;
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (covers(entries_[i], report)) found.push_back(i);
  }
  return found;
}

std::string suppressionFor(const Report& report) {
  std::string text = "[[suppress]]\nrule = " + patternFor(infoOf(report.rule).name);
  if (!report.kernel.empty()) return text + "kernel = " + patternFor(report.kernel);
  if (!report.site || report.site->line == 0) return text;
  return format("{}file = {}line = {}\n", text,
                patternFor(std::filesystem::path(report.site->file).filename().native()), report.site->line);
}

}  // namespace clarify
