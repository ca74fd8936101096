#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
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
              page->text("right").value()};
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

}  // namespace

int showRules(const std::string& name) {
  if (name.empty()) {
    for (const RuleInfo& rule : allRules()) std::cout << format("{:<30}{}\n", rule.name, rule.summary);
    return 0;
  }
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
