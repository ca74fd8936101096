#include "report/publish.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "report/inbox.hpp"
#include "report/json.hpp"
#include "report/own_files.hpp"
#include "report/process_record.hpp"
#include "report/report_file.hpp"
#include "report/suppressions.hpp"
#include "report/test_names.hpp"
#include "support/digest.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace clarify {
namespace {

/// Prints and stores the process's reports, and counts their repeats.
class ReportLog {
 public:
  static ReportLog& instance() {
    static const Immortal<ReportLog> log(settings());
    return *log;
  }

  explicit ReportLog(const Settings& chosen) : settings_(chosen) {
    std::atexit([] { instance().settle(); });
    try {
      if (!settings_.suppressionFile.empty()) suppressions_ = Suppressions(settings_.suppressionFile);
    } catch (const std::runtime_error& error) {
      print({.rule = Rule::BadSetting, .message = error.what(), .notes = {"no report is suppressed"}});
    }
  }

  bool add(Report& report) {
    const std::lock_guard lock(mutex_);
    releaseHeld();
    return record(report);
  }

  std::optional<std::string> causeOf(Report& report) const {
    locateInOwnFiles(report);
    if (isOfSuppressedRule(report) || !suppressions_.covering(report).empty()) return std::nullopt;
    return digest({identityOf(report)});
  }

  void hold(std::optional<Report> report) {
    const std::lock_guard lock(mutex_);
    held_ = std::move(report);
  }

  void settle() {
    const std::lock_guard lock(mutex_);
    releaseHeld();
    if (owner_ != getpid()) return;
    writeRepeats();
    listUnshown();
  }

 private:
  static constexpr size_t kMostRemembered = 4096;
  static constexpr size_t kMostListed = 8;

  struct Entry {
    Report first;
    size_t count = 0;
    bool isShown = false;
    size_t notedCount = 0;  ///< How much of the count the command has been told.
    std::set<std::string> tests;
  };

  /// Those of one rule in kernels.
  struct Warnings {
    size_t count = 0;
    size_t unshownCount = 0;
    std::vector<std::string> unshown;  ///< Where the first few are.
  };

  /// Two reports are repeats if this text is equal. It leaves out the notes, whose addresses and sizes change from one
  /// iteration of a loop to the next.
  static std::string identityOf(const Report& report) {
    if (!report.cause.empty()) return toText({.rule = report.rule, .message = report.kernel, .notes = {report.cause}});
    return toText({.rule = report.rule,
                   .message = report.message,
                   .call = report.call,
                   .code = report.code,
                   .site = report.site ? std::optional(HostPlace{HostFrame(*report.site)}) : std::nullopt,
                   .places = report.places,
                   .excerpt = report.excerpt});
  }

  bool isSuppressed(const Report& report) {
    const std::vector<size_t> entries = suppressions_.covering(report);
    for (const size_t entry : entries) {
      if (usedSuppressions_.insert(entry).second) record::addNote({{"suppression", entry}});
    }
    return !entries.empty() || isOfSuppressedRule(report);
  }

  bool record(Report& report) {
    locateInOwnFiles(report);
    if (!report.rank) report.rank = settings_.rank;
    if (isSuppressed(report)) return false;
    // A child of fork must not count its parent's reports again.
    if (std::exchange(owner_, getpid()) != getpid()) {
      seen_.clear();
      warnings_.clear();
    }
    // The records are bounded, since a program may produce any number of different reports.
    if (seen_.size() == kMostRemembered) writeRepeats();
    auto& [identity, entry] = *seen_.try_emplace(identityOf(report), Entry{report}).first;
    const std::string test = report.site ? report.site->test : "";
    const bool isNewTest = !test.empty() && entry.tests.insert(test).second;
    const bool isNew = std::exchange(entry.count, entry.count + report.occurrences) == 0;
    if (isNew) {
      entry.isShown = !isOneOfMany(report);
      if (entry.isShown) print(report);
      store(entry);
      if (report.isError() || settings_.isStrict) raiseFlagFile(settings_.errorFlagFile, "error\n");
    }
    if (isNew || isNewTest) tellCommand(identity, entry, test);
    return true;
  }

  /// The command sums up all processes. It shows a report again if a test runner has taken this process's stderr.
  static void tellCommand(const std::string& identity, Entry& entry, const std::string& test) {
    if (!record::takesNotes()) return;
    nlohmann::json note = {{"finding", digest({identity})},
                           {"count", entry.count - entry.notedCount},
                           {"test", test},
                           {"process", getpid()}};
    if (std::exchange(entry.notedCount, entry.count) == 0) {
      note.update({{"report", toJson(entry.first)}, {"stream", identityOfFile(STDERR_FILENO)}});
      static const Immortal<std::optional<CTestClue>> clue(findCTestClue());
      if (const std::optional<CTestClue>& found = *clue)
        note.update({{"log", found->log}, {"command", found->command}});
    }
    record::addNote(note);
  }

  /// A warning from the launches of dozens of kernels would bury the errors, so the later ones are listed at exit.
  bool isOneOfMany(const Report& report) {
    constexpr size_t kShownInFull = 3;
    if (report.isError() || report.cause.empty() || report.places.empty()) return false;
    Warnings& warnings = warnings_[report.rule];
    if (++warnings.count <= kShownInFull) return false;
    if (warnings.unshown.size() < kMostListed) {
      const FilePlace place = report.places.front().shown();
      warnings.unshown.push_back(format("kernel '{}' at {}:{}", report.kernel, place.file, place.line));
    }
    ++warnings.unshownCount;
    return true;
  }

  void listUnshown() {
    for (const auto& [rule, warnings] : std::exchange(warnings_, {})) {
      if (warnings.unshownCount == 0) continue;
      print({.rule = rule,
             .message = format("this also applies to {} more place{}", warnings.unshownCount,
                               warnings.unshownCount == 1 ? "" : "s"),
             .notes = warnings.unshown,
             .helps = {"--report FILE keeps all of them, and --kernel NAME shows those of one kernel"}});
    }
  }

  void releaseHeld() {
    if (std::optional<Report> report = std::exchange(held_, std::nullopt)) record(*report);
  }

  void writeRepeats() {
    for (auto& [identity, entry] : std::exchange(seen_, {})) {
      if (entry.count == entry.first.occurrences) continue;
      // The first print went to a test runner, and the command is about to show it again with its count.
      if (entry.isShown && (entry.tests.empty() || !record::takesNotes())) {
        print({.rule = entry.first.rule,
               .message = entry.first.message,
               .isTolerated = entry.first.isTolerated,
               .notes = {format("this happened {} times in all", entry.count)},
               .rank = entry.first.rank});
      }
      store(entry);
      tellCommand(identity, entry, "");
    }
  }

  void print(const Report& report) const {
    if (deliverToInbox(report, settings_.isStrict) || settings_.isQuiet) return;
    writeAll(STDERR_FILENO, toText(report, settings_.allowsColour && isatty(STDERR_FILENO)));
  }

  void store(const Entry& entry) {
    const std::filesystem::path& path = settings_.reportFile;
    try {
      if (!path.empty()) appendToReportFile(path, toReportLine(entry.first, entry.count, entry.tests));
    } catch (const std::system_error& error) {
      if (!std::exchange(hasFailedToStore_, true))
        writeAll(STDERR_FILENO, toText({.rule = Rule::BadSetting, .message = error.what()}));
    }
  }

  const Settings& settings_;
  std::mutex mutex_;
  Suppressions suppressions_;
  std::set<size_t> usedSuppressions_;
  std::map<std::string, Entry> seen_;
  std::map<Rule, Warnings> warnings_;
  std::optional<Report> held_;
  pid_t owner_ = getpid();
  bool hasFailedToStore_ = false;
};

}  // namespace

bool publishLocated(Report& report) { return !report.isProbe() && ReportLog::instance().add(report); }

bool publish(Report report) { return publishLocated(report); }

std::optional<std::string> causeOf(Report report) { return ReportLog::instance().causeOf(report); }

void publishLater(std::optional<Report> report) { ReportLog::instance().hold(std::move(report)); }

void settleReports() { ReportLog::instance().settle(); }

void publishSettingProblems(const Settings& chosen) {
  if (!chosen.suppressionFile.empty()) ReportLog::instance();
  for (const std::string& problem : chosen.problems) publish({.rule = Rule::BadSetting, .message = problem});
}

}  // namespace clarify
