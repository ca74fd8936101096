#pragma once

#include <filesystem>
#include <string>

// The file of JSON lines that --report names. Several processes may add to it, also from several machines.

namespace clarify {

/// Empties the file for a new run. In a parallel job each rank calls this, perhaps after another rank has reported, so
/// there it is emptied only if its lines belong to another job. Throws std::runtime_error, also if the file holds
/// something else than reports.
void startReportFile(const std::filesystem::path& path);

/// The `job` field of this run's lines, which startReportFile passes on in the environment. Empty outside a job.
std::string reportFileJob();

/// Adds the whole line or nothing. Throws std::system_error.
void appendToReportFile(const std::filesystem::path& path, std::string_view line);

}  // namespace clarify
