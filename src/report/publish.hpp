#pragma once

#include "report/report.hpp"

namespace clarify {

struct Settings;

/// Writes a report to stderr and to the report file, as far as the settings ask for that. Each is written in one piece.
/// A repeated report is only counted, and the count is given at exit. Returns false if the report is suppressed or has
/// the severity Probe.
bool publish(Report report);
/// Does the same, and leaves the report with its places in the user's own files.
bool publishLocated(Report& report);

/// A digest that is equal for reports which count as repeats of each other. Nothing if the report would be suppressed.
std::optional<std::string> causeOf(Report report);

/// Delays a report until the next one is published, or until exit. A later call replaces it, or cancels it by passing
/// nothing.
void publishLater(std::optional<Report> report);

/// Gives what would otherwise wait for the exit, such as the counts of repeats. After it, no report counts as a repeat.
void settleReports();

/// Warns of each CLARIFY_* variable that was ignored.
void publishSettingProblems(const Settings& chosen);

}  // namespace clarify
