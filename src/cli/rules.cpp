#include <algorithm>
#include <iostream>
#include <map>

#include "cli/commands.hpp"
#include "report/names.hpp"
#include "report/rule.hpp"
#include "support/embedded_text.hpp"
#include "support/text.hpp"
#include "support/toml_table.hpp"

namespace clarify {

std::span<const EmbeddedText> rulePages();

namespace cli {
namespace {

struct Page {
  std::string explanation;
  std::string wrong;
  std::string right;
  Words codes;  ///< The names of those that a refused call can return.
};

Page pageOf(const RuleInfo& rule) {
  static const std::vector<TomlTable> kFiles = [] {
    std::vector<TomlTable> files;
    for (const EmbeddedText& file : rulePages())
      files.push_back(TomlTable::parse(file.contents, std::string(file.name)));
    return files;
  }();
  for (const TomlTable& file : kFiles) {
    if (const std::optional<TomlTable> page = file.table(rule.name)) {
      const std::optional<std::string> under = page->text("under");
      return {page->text("explanation").value(),
              (under ? format("// under: clarify {}\n", *under) : "") + page->text("wrong").value(),
              page->text("right").value(), page->texts("codes").value_or(Words())};
    }
  }
  throw std::runtime_error(format("the rule '{}' has no page", rule.name));
}

std::string indented(const std::string& text, std::string_view indent) {
  return join(split(text, '\n'), "", [&](const std::string& line) { return format("{}{}\n", indent, line); });
}

std::string_view severityOf(const RuleInfo& rule) {
  if (rule.severity == Severity::Probe)
    return "This is never printed, since programs make such calls to find out what exists.\n";
  return rule.severity == Severity::Warning ? "This is a warning.\n" : "";
}

void printLineFor(const RuleInfo& rule) { std::cout << format("{:<30}{}\n", rule.name, rule.summary); }

/// The code is a name such as CL_INVALID_VALUE, or a number, whose sign may be left out.
void showRulesOfCode(const std::string& text) {
  constexpr cl_int kLowestCode = -1100;
  std::map<std::string, cl_int> codes;
  Words names;
  for (cl_int code = -1; code >= kLowestCode; --code) {
    if (errorName(code).starts_with("CL_")) codes[names.emplace_back(errorName(code))] = code;
  }
  const auto code = std::ranges::find_if(codes, [&](const auto& entry) {
    return editDistance(entry.first, text) == 0 || text == std::to_string(entry.second) ||
           text == std::to_string(-entry.second);
  });
  if (code == codes.end()) {
    const std::string_view nearest = nearestName(text, names);
    throw std::runtime_error(format("OpenCL has no error code '{}'{}", text,
                                    nearest.empty() ? "" : format("; did you mean '{}'?", nearest)));
  }
  std::vector<RuleInfo> rules;
  std::ranges::copy_if(allRules(), std::back_inserter(rules),
                       [&](const RuleInfo& rule) { return std::ranges::count(pageOf(rule).codes, code->first) != 0; });
  std::cout << format("{} ({}) {}\n", code->first, code->second,
                      rules.empty()
                          ? "belongs to no rule. For another driver, 'clarify explain' lists the known causes."
                          : "is the code of these rules. 'clarify explain' tells which one a program breaks.");
  std::ranges::for_each(rules, printLineFor);
}

}  // namespace

int showRules(const std::string& name) {
  if (name.empty()) return std::ranges::for_each(allRules(), printLineFor), 0;
  if (name.starts_with("CL_") || name.starts_with("cl_") || name.find_first_not_of("-0123456789") == std::string::npos)
    return showRulesOfCode(name), 0;
  const auto rule = std::ranges::find(allRules(), name, &RuleInfo::name);
  if (rule == allRules().end()) throw std::runtime_error(noSuchRule(name));
  const Page page = pageOf(*rule);
  std::cout << format("{}: {}\n\n{}{}\nWrong:\n{}\nRight:\n{}", rule->name, rule->summary,
                      indented(page.explanation, ""), severityOf(*rule), indented(page.wrong, "    "),
                      indented(page.right, "    "));
  return 0;
}

int writeRuleReference() {
  std::cout << R"(# Rules

<!-- Written by `clarify rules --markdown`, from src/report/rules.inc and src/cli/rule_pages/. -->

Every report names one of these rules, and a rule's name never changes. `clarify rules RULE` prints its section.

The examples are C. They have a `context` with one `device`, a `queue`, a `buffer` of 400 bytes, an 8x8 `image` and
`int data[100]`. `kernel` is `fill(global int* cells)` of `program`, with `buffer` as its argument. `source(text)` makes a
program, `build(text)` builds one and gives its kernel `k`, and `launch(kernel, global, local)` runs that in one
dimension. `NO_EVENTS` stands for `0, NULL, NULL`. An example that calls `findPlatform()` or `setUp()` starts with none
of these objects.
)";
  for (const RuleInfo& rule : allRules()) {
    const Page page = pageOf(rule);
    std::cout << format("\n## {}\n\n{}\n{}{}\n```c\n// Wrong\n{}// Right\n{}```\n", rule.name, rule.summary,
                        indented(page.explanation, ""), severityOf(rule), indented(page.wrong, ""),
                        indented(page.right, ""));
  }
  return 0;
}

}  // namespace cli
}  // namespace clarify
