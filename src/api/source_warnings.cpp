#include "api/source_warnings.hpp"

#include <set>

#include "api/watcher.hpp"
#include "support/immortal.hpp"

namespace clarify::api {
namespace {

/// In the order of SourceWarningKind.
constexpr std::array kRules = {Rule::DecimalComma, Rule::ConstantOutOfRange, Rule::PrintfFormat, Rule::MissingReturn,
                               Rule::SuspiciousCode};

Report toReport(const SourceWarning& warning) {
  Report report{.rule = kRules.at(static_cast<size_t>(warning.kind)),
                .message = warning.message,
                .kernel = warning.kernel,
                .places = {{warning.file, warning.line, warning.column, warning.text, warning.label}},
                .helps = {warning.help}};
  if (!warning.note.empty()) report.notes = {warning.note};
  return report;
}

/// The line's number is left out, since programs put a varying preamble before the same text.
bool isNew(const Report& report) {
  struct Said {
    std::mutex mutex;
    std::set<std::tuple<Rule, std::string, std::string, unsigned>> places;
  };
  static const Immortal<Said> said;
  const std::lock_guard lock(said->mutex);
  const SourcePlace& place = report.places.front();
  return said->places.emplace(report.rule, report.kernel, place.text, place.column).second;
}

}  // namespace

void reportSourceWarnings(const Program& program, const std::vector<size_t>& devices) {
  for (const size_t device : devices) {
    const CheckSet checks = program.devices()[device]->options().sourceChecks;
    if (checks == CheckSet()) continue;
    std::vector<Report> reports;
    if (const auto& source = program.source()) {
      if (std::optional<Report> report = rules::findSwallowedCode(*source, program.strings()))
        reports.push_back(std::move(*report));
    }
    const std::shared_ptr<const Module> module = program.builds()[device].module;
    if (module) std::ranges::transform(module->warnings, std::back_inserter(reports), toReport);
    for (Report& report : reports) {
      if (!checks.has(report.rule == Rule::ConstantOutOfRange ? Check::Numbers : Check::Host) || !mayReportCall() ||
          !isNew(report))
        continue;
      if (module && module->units.size() == 1) report.program = {module, &module->units.front().source};
      report.site = CallSite::capture().place();
      if (report.site) report.notes.push_back(format("built at {}", report.site->text()));
      program.context()->report(report);
    }
  }
}

}  // namespace clarify::api
