#pragma once

#include <filesystem>

#include "cli/commands.hpp"

// These functions turn options into environment variables, which the command inherits. An invalid option throws
// std::exception before any program starts.

namespace clarify::cli {

struct DeviceOptions {
  Words profiles;
  bool usesGpus = false;
  Words drivers;
  bool repairs = false;
  bool printsRemarks = false;
};

/// Returns the path of a file in this installation's lib/clarify/. Throws if it is missing.
std::filesystem::path installed(const std::filesystem::path& name);

/// A sentence for `--help`. It is empty in a build folder.
std::string whereTheManualIs();

/// Empty if it is not set.
std::string variable(const char* name);
void setVariable(const char* name, const std::string& value);

/// A wheel and a tarball bring an ICD loader. On a system that has none, this process and the command get that one.
void supplyLoader();
/// Makes Clarify the only platform, and the one that common clients choose.
void selectClarify(const DeviceOptions& devices);
/// For this process itself to reach Clarify through the loader, after `selectClarify`.
void loadDriver();
/// Makes common clients build from source, where they would load binaries from a cache of their own.
void keepProgramSources();
/// Makes programs load the explain library in place of their ICD loader.
void selectExplain();

}  // namespace clarify::cli
