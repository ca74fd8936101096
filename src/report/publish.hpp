#pragma once

#include "report/report.hpp"

namespace clarify {

/// Writes a report to stderr in one piece. Repeats are only counted, and their number is given at exit.
void publish(const Report& report);

}  // namespace clarify
