#pragma once

#include <filesystem>

#include "report/report.hpp"

namespace clarify::cli {

/// One cause, with all that the processes of a command have said about it.
struct Finding {
  Report report;  ///< The first.
  size_t count = 0;
  std::set<pid_t> processes;
  std::set<unsigned> ranks;
  std::set<std::string> tests;
  bool wasSeen = false;  ///< It was printed where the user can see it, and not only into a test runner's pipe.
};

/// What the processes of a command have told it.
struct Notes {
  explicit Notes(const std::filesystem::path& folder);

  std::vector<Finding> findings;  ///< The errors first, and otherwise as they came.
  std::set<size_t> usedSuppressions;
  std::set<std::string> launchedKernels;  ///< This and the next are kept only if launches are being chosen.
  std::set<std::string> chosenKernels;
};

}  // namespace clarify::cli
