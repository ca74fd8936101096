#pragma once

#include "report/report.hpp"

// A program that shows reports itself, as the plug-in of pytest and a notebook do, has them delivered to a file. It
// changes the variables from one test to the next, so they are read for each report.

namespace clarify {

/// Adds a line of JSON to the file that CLARIFY_INBOX names. Returns false if there is none, or if it cannot be
/// written.
bool deliverToInbox(const Report& report, bool isStrict);

/// Whether CLARIFY_SUPPRESS_RULES lists the report's rule.
bool isOfSuppressedRule(const Report& report);

}  // namespace clarify
