#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "report/record_layout.hpp"
#include "report/report.hpp"

// Reads the records that report/process_record.hpp writes.

namespace clarify::cli {

struct RecordedCommand {
  bool isLaunch() const { return dimensions != 0; }

  uint64_t serial;
  std::string name;
  unsigned dimensions;
  std::array<uint64_t, 3> global;
  std::array<uint64_t, 3> local;
  record::SiteNumbers origin;
  bool isUnfinished;
  bool isInOtherDriver;
};

struct RecordedWait {
  std::string key;  ///< The same for as long as this wait lasts.
  std::string call;
  record::SiteNumbers origin;
};

/// What one process was doing when its record was read.
struct ProcessState {
  bool isBusy() const;

  std::filesystem::path path;  ///< Of the record.
  pid_t process;
  std::optional<unsigned> rank;
  std::string program;
  bool isAlive;
  std::vector<RecordedCommand> commands;  ///< The latest first.
  std::vector<RecordedWait> waits;
  std::vector<record::SiteNumbers> unsetUserEvents;
};

/// The processes that have enqueued a command and have not exited properly.
std::vector<ProcessState> readProcessStates(const std::filesystem::path& folder);

/// Looks up the call sites that a process has recorded.
class RecordedSites {
 public:
  explicit RecordedSites(const ProcessState& state);

  std::optional<HostPlace> placeOf(record::SiteNumbers origin) const;
  /// Not every command has its site recorded. These are the sites of others with the same kernel or call.
  std::set<std::string> otherPlacesOf(const std::string& subject) const;
  /// Empty unless CTest has run the process, and has ended.
  const std::string& testInCTestLog() const { return testInCTestLog_; }

 private:
  std::map<uint32_t, StackTrace> stacks_;
  std::map<uint32_t, std::string> tests_;
  std::multimap<std::string, uint32_t> bySubject_;
  std::string testInCTestLog_;
};

/// Where the work-items of the process's checked launch were last seen.
std::optional<Report> positionOf(const ProcessState& state);

}  // namespace clarify::cli
