#pragma once

#include <filesystem>

#include "cli/commands.hpp"

// Options become variables of this process's environment. Bad ones throw std::exception, before any program starts.

namespace clarify::cli {

struct ReportOptions {
  std::string reportFile;
  std::string suppressionFile;
  bool isQuiet = false;
};

struct DeviceOptions {
  Words profiles;
  bool usesGpus = false;
  Words drivers;
  bool repairs = false;
  bool printsRemarks = false;
};

/// A file of this installation's library folder.
std::filesystem::path installed(const std::filesystem::path& name);

void selectReports(const ReportOptions& options);
/// Makes Clarify the only platform, and the one that common clients choose.
void selectClarify(const DeviceOptions& devices);
/// Puts the library that explains in front of the loader that programs get.
void selectExplain();

}  // namespace clarify::cli
