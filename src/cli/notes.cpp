#include "cli/notes.hpp"

#include <unistd.h>

#include <algorithm>

#include "report/json.hpp"
#include "report/record_layout.hpp"
#include "report/test_names.hpp"
#include "support/file.hpp"

namespace clarify::cli {
namespace {

class FindingMerger {
 public:
  explicit FindingMerger(std::vector<Finding>& findings) : findings_(findings) {}

  void add(const nlohmann::json& note) {
    if (note.contains("report") && positions_.try_emplace(note["finding"], findings_.size()).second)
      findings_.push_back({reportFrom(note["report"])});
    const auto position = positions_.find(note["finding"]);
    if (position == positions_.end()) return;
    Finding& finding = findings_[position->second];
    finding.count += note.at("count").get<size_t>();
    finding.processes.insert(note.at("process").get<pid_t>());
    const std::string test = note.at("test");
    if (!test.empty()) finding.tests.insert(test);
    if (!note.contains("report")) return;
    const bool isRank = note["report"].contains("rank");
    if (isRank) finding.ranks.insert(note["report"]["rank"].get<unsigned>());
    if (test.empty() && note.contains("log")) {
      const CTestLog& log = logs_.try_emplace(note["log"], note["log"].get<std::string>()).first->second;
      for (const std::string& name : log.testsOf(note.at("command"))) finding.tests.insert(name);
    }
    // A launcher passes its ranks' output on.
    finding.wasSeen |= note.at("stream") == ownStream_ || (isRank && test.empty() && !note.contains("log"));
  }

 private:
  std::vector<Finding>& findings_;
  std::map<std::string, size_t> positions_;
  std::map<std::string, CTestLog> logs_;
  std::string ownStream_ = identityOfFile(STDERR_FILENO);
};

}  // namespace

Notes::Notes(const std::filesystem::path& folder) {
  std::vector<Finding> all;
  FindingMerger merger(all);
  for (const nlohmann::json& note : readJsonLines(folder / record::kNotesFile)) {
    if (note.contains("finding")) merger.add(note);
    if (note.contains("suppression")) usedSuppressions.insert(note["suppression"].get<size_t>());
    if (note.contains("launched")) launchedKernels.insert(note["launched"].get<std::string>());
    if (note.value("chosen", false)) chosenKernels.insert(note.at("launched").get<std::string>());
  }
  for (const bool isError : {true, false})
    std::ranges::copy_if(all, std::back_inserter(findings),
                         [&](const Finding& one) { return one.report.isError() == isError; });
}

}  // namespace clarify::cli
