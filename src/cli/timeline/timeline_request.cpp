#include "cli/timeline/timeline_request.hpp"

#include <strings.h>
#include <unistd.h>

#include <chrono>
#include <fstream>

#include "cli/environment.hpp"
#include "cli/timeline/trace_writer.hpp"
#include "report/report.hpp"
#include "support/mpi_launcher.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;

/// With the file's name forgotten, `--trace ./program` would destroy the program.
void checkMayOverwrite(const fs::path& path) {
  std::string start(kStartOfPage.size(), '\0');
  if (!fs::is_regular_file(path) || fs::is_empty(path)) return;
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (!start.starts_with(kStartOfChromeTrace) && start != kStartOfPage)
    throw std::runtime_error(format("{} is no trace, so it is not overwritten; choose another name", path.native()));
}

bool isPage(const fs::path& path) {
  return strcasecmp(path.extension().c_str(), ".html") == 0 || strcasecmp(path.extension().c_str(), ".htm") == 0;
}

}  // namespace

TimelineRequest::TimelineRequest(fs::path folder, bool printsTable, fs::path trace)
    : folder_(std::move(folder)), printsTable_(printsTable), trace_(std::move(trace)) {
  setVariable("CLARIFY_TIMELINE_DIR", folder_);
  // A command within the program then adds to this timeline, and makes none of its own.
  for (const char* name : {"CLARIFY_TIMES", "CLARIFY_TRACE"}) unsetenv(name);
  if (trace_.empty()) return;
  if (fs::exists(trace_) && !fs::is_regular_file(trace_) && !fs::is_directory(trace_)) return;
  if (const std::optional<unsigned> rank = launcherRank())
    trace_.replace_extension(format(".{}{}", *rank, trace_.extension().native()));
  checkMayOverwrite(trace_);
  writeFile(trace_, "");
}

bool TimelineRequest::fulfil(const std::string& command) const {
  const std::chrono::nanoseconds end = std::chrono::steady_clock::now().time_since_epoch();
  std::unique_ptr<TraceWriter> writer;
  std::string failure;
  // The table is still worth having when the trace fails.
  const auto tryTrace = [&](const auto& step) {
    try {
      if (!trace_.empty() && failure.empty()) step();
    } catch (const std::system_error& error) {
      failure = format("clarify: {}\n", printable(error.what()));
    }
  };
  tryTrace([&] { writer = isPage(trace_) ? writeTracePage(trace_, command) : writeChromeTrace(trace_); });
  Totals totals;
  Adviser adviser;
  for (ProcessLog log : ProcessLog::allIn(folder_, end.count())) {  // NOLINT(performance-for-range-copy): it is loaded
    log.load();
    tryTrace([&] { writer->beginProcess(log); });
    log.forEach([&](uint64_t index, const Entry& entry) {
      tryTrace([&] { writer->add(log, index, entry); });
      if (entry.kind == Entry::Kind::MoreAwaited) return;
      totals.add(log, entry);
      adviser.add(log, entry);
    });
    totals.endProcess(log);
    adviser.endProcess(log);
  }
  const TimesTable table = totals.table();
  const std::vector<Advice> advice = adviser.advice();
  tryTrace([&] { writer->finish(table, advice); });
  if (printsTable_) writeAll(STDERR_FILENO, table.text() + join(advice, "", std::mem_fn(&Advice::text)));
  writeAll(STDERR_FILENO, failure);
  return failure.empty();
}

}  // namespace clarify::cli
