#pragma once

#include "cli/endings.hpp"
#include "cli/notes.hpp"
#include "cli/temporary_folder.hpp"
#include "cli/timeline/timeline_request.hpp"

namespace clarify::cli {

struct SessionOptions {
  std::string reportFile;
  std::string suppressionFile;
  bool isQuiet = false;
  bool isStrict = false;
  double timeout = 0;  ///< In seconds. Zero for none.
  bool printsTimes = false;
  std::string traceFile;
};

/// One use of a verb that can make reports. It sets the variables that say where reports go, collects those of all
/// processes, and sums them up. Statuses are as waitpid gives them.
class Session {
 public:
  /// Make it before anything reads the settings. An invalid option throws std::exception.
  Session(SessionOptions options, bool failsOnErrors);

  /// Throws std::system_error if there is no folder for temporary files.
  const TemporaryFolder& folder();

  int run(const Invocation& invocation);
  /// Also warns with `never-reached` if the command ends without having loaded the driver.
  int runOnClarify(const Invocation& invocation);
  bool hasReachedDriver() const { return isReached_ && isReached_->isRaised(); }

  /// Prints the times and the summary, and writes the trace and the SARIF file. Returns the status, in which findings
  /// may have turned a 0 into 1, or a trace that could not be written into 2.
  int finish(int status);

 private:
  void selectReportFile();
  std::string unusedSuppressions(const Notes& notes) const;

  SessionOptions options_;
  bool failsOnErrors_;
  std::filesystem::path sarifFile_;
  std::optional<TemporaryFolder> folder_;
  std::optional<FlagFile> hasFailed_;
  std::optional<FlagFile> isReached_;
  std::optional<TimelineRequest> timeline_;
  std::string command_;
  bool hasRunCommand_ = false;
};

}  // namespace clarify::cli
