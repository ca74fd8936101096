#pragma once

#include "cli/notes.hpp"

namespace clarify::cli {

struct SummaryOptions {
  bool inColour = false;
  bool failsOnErrors = false;  ///< Suppressions are offered for the findings that fail the command.
  bool failsOnWarnings = false;
};

/// The text that ends a command, or nothing if there are no findings.
std::string summaryOf(const std::vector<Finding>& findings, const SummaryOptions& options);

}  // namespace clarify::cli
