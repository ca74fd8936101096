#include "cli/session.hpp"

#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/child_process.hpp"
#include "cli/environment.hpp"
#include "cli/sarif.hpp"
#include "cli/summary.hpp"
#include "cli/supervisor.hpp"
#include "report/publish.hpp"
#include "report/report_file.hpp"
#include "report/suppressions.hpp"
#include "rules/process.hpp"
#include "support/settings.hpp"

namespace clarify::cli {

namespace fs = std::filesystem;

namespace {

/// The file need not exist yet. A device or a pipe does not count, since nothing in it is overwritten.
bool isOneFile(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  if (fs::exists(a) || fs::exists(b)) return fs::is_regular_file(a) && fs::is_regular_file(b) && fs::equivalent(a, b);
  return fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
}

}  // namespace

Session::Session(SessionOptions options, bool failsOnErrors)
    : options_(std::move(options)), failsOnErrors_(failsOnErrors || options_.isStrict) {
  if (!options_.suppressionFile.empty()) setVariable("CLARIFY_SUPPRESS", fs::absolute(options_.suppressionFile));
  if (const std::string file = variable("CLARIFY_SUPPRESS"); !file.empty()) const Suppressions checked(file);
  if (options_.isQuiet) setVariable("CLARIFY_QUIET", "1");
  if (options_.isStrict) setVariable("CLARIFY_STRICT", "1");
  if (const std::string test = variable("PYTEST_CURRENT_TEST"); !test.empty()) setVariable("CLARIFY_OUTER_TEST", test);
  selectReportFile();
  try {
    isReached_.emplace(folder(), "reached");
    setVariable("CLARIFY_RECORD_DIR", folder().path());
  } catch (const std::system_error&) {
    // With nowhere to write, a program still runs and prints its reports.
    if (failsOnErrors_ || options_.timeout != 0 || !sarifFile_.empty()) throw;
    folder_.reset();
  }
  if (failsOnErrors_) setVariable("CLARIFY_VERDICT", hasFailed_.emplace(folder(), "error").path());
  if (options_.printsTimes || !options_.traceFile.empty())
    timeline_.emplace(folder().path(), options_.printsTimes, options_.traceFile);
}

void Session::selectReportFile() {
  const fs::path name = options_.reportFile.empty() ? variable("CLARIFY_REPORT") : options_.reportFile;
  if (isOneFile(name, options_.traceFile))
    throw std::runtime_error(format("{} cannot hold both the reports and the trace; choose two names", name.string()));
  if (strcasecmp(name.extension().c_str(), ".sarif") == 0) {
    sarifFile_ = startSarifFile(name);
    unsetenv("CLARIFY_REPORT");
  } else if (!options_.reportFile.empty()) {
    startReportFile(name);
    setVariable("CLARIFY_REPORT", fs::absolute(name));
  }
}

const TemporaryFolder& Session::folder() { return folder_ ? *folder_ : folder_.emplace(); }

int Session::run(const Invocation& invocation) {
  command_ = join(invocation.command, " ");
  const int status =
      folder_ ? supervise(invocation, folder_->path(), options_.timeout) : runUnwatched(invocation.command);
  hasRunCommand_ = WIFEXITED(status) && WEXITSTATUS(status) != kCannotRun && WEXITSTATUS(status) != kNotFound;
  return status;
}

int Session::runOnClarify(const Invocation& invocation) {
  if (!isReached_) return run(invocation);
  Words witnesses = split(variable("CLARIFY_WITNESS"), ':');
  witnesses.push_back(isReached_->path());
  setVariable("CLARIFY_WITNESS", join(witnesses, ":"));
  const int status = run(invocation);
  if (hasRunCommand_ && !hasReachedDriver())
    publish(rules::neverReached(invocation.command.front(), WEXITSTATUS(status)));
  return status;
}

std::string Session::unusedSuppressions(const Notes& notes) const {
  constexpr size_t kMostListed = 8;
  if (!hasRunCommand_ || settings().suppressionFile.empty()) return {};
  const Suppressions suppressions(settings().suppressionFile);
  std::string text;
  size_t unused = 0;
  for (size_t entry = 0; entry < suppressions.size(); ++entry) {
    if (!notes.usedSuppressions.contains(entry) && ++unused <= kMostListed)
      text += format("clarify: the suppression at {} matched nothing\n", printable(suppressions.placeOf(entry)));
  }
  return unused <= kMostListed ? text : format("{}clarify: and so did {} more\n", text, unused - kMostListed);
}

int Session::finish(int status) {
  if (!folder_) return status;
  const bool hasLostTrace = timeline_ && !timeline_->fulfil(command_);
  Notes notes(folder_->path());
  if (!sarifFile_.empty()) writeSarifFile(sarifFile_, notes.findings);
  // The command has only just printed its own reports.
  std::erase_if(notes.findings, [](const Finding& finding) { return finding.processes.contains(getpid()); });
  if (!settings().isQuiet) {
    const SummaryOptions style{settings().allowsColour && isatty(STDERR_FILENO) != 0, failsOnErrors_,
                               options_.isStrict};
    writeAll(STDERR_FILENO, summaryOf(notes.findings, style) + unusedSuppressions(notes));
  }
  if (status == 0 && hasLostTrace) return W_EXITCODE(2, 0);
  return status == 0 && hasFailed_ && hasFailed_->isRaised() ? W_EXITCODE(1, 0) : status;
}

}  // namespace clarify::cli
