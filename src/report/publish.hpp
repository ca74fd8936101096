#pragma once

#include "report/report.hpp"

namespace clarify {

/// Writes a report to stderr and to the report file, each in one piece, as far as the settings ask for it. Repeats are
/// only counted, and their number is given at exit. False if the report is a probe's or is suppressed.
bool publish(const Report& report);

/// Holds a report back until the next one, or until exit. A later call replaces it, or withdraws it by passing none.
void publishLater(std::optional<Report> report);

/// Warns of each CLARIFY_* variable that was ignored.
void publishSettingProblems();

}  // namespace clarify
