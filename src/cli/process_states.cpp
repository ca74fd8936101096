#include "cli/process_states.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "report/json.hpp"
#include "report/test_names.hpp"
#include "support/file.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;
using record::CommandEntry;

template <size_t kRoom>
std::string textOf(const std::array<char, kRoom>& field) {
  return {field.data(), strnlen(field.data(), kRoom)};
}

void addCommand(const CommandEntry& entry, uint64_t settledSerial, ProcessState& state) {
  if (entry.state == CommandEntry::State::Empty) return;
  const bool isSubmitted = entry.state == CommandEntry::State::Submitted;
  state.commands.push_back({entry.serial, textOf(entry.name), std::min<unsigned>(entry.dimensions, 3), entry.global,
                            entry.local, entry.origin,
                            isSubmitted ? entry.serial >= settledSerial : entry.state == CommandEntry::State::Running,
                            isSubmitted});
}

/// The process goes on meanwhile, so a brief command may be read half written. One that has hung or crashed is not.
std::optional<ProcessState> readState(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto record = std::make_unique<record::ProcessRecord>();
  if (!file || read(file.get(), record.get(), sizeof *record) != sizeof *record ||
      record->version != record::kLayoutVersion)
    return std::nullopt;
  ProcessState state{path, record->process, record->rank < 0 ? std::nullopt : std::optional<unsigned>(record->rank),
                     textOf(record->program), flock(file.get(), LOCK_SH | LOCK_NB) != 0};
  for (const record::ThreadRecord& thread : record->threads) {
    for (const CommandEntry& launch : thread.launches) addCommand(launch, record->settledSerial, state);
    addCommand(thread.transfer, record->settledSerial, state);
    if (const uint64_t turn = thread.wait.turn; turn % 2 != 0) {
      state.waits.push_back(
          {format("{} {}", &thread - record->threads.data(), turn), textOf(thread.wait.call), thread.wait.origin});
    }
  }
  for (const record::UserEventEntry& event : record->userEvents) {
    if (event.serial != 0) state.unsetUserEvents.push_back(event.origin);
  }
  std::ranges::sort(state.commands, std::greater(), &RecordedCommand::serial);
  return state;
}

fs::path beside(fs::path record, const char* extension) { return record.replace_extension(extension); }

}  // namespace

bool ProcessState::isBusy() const {
  return !waits.empty() || std::ranges::any_of(commands, &RecordedCommand::isUnfinished);
}

std::vector<ProcessState> readProcessStates(const fs::path& folder) {
  std::vector<ProcessState> states;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != record::kRecordExtension) continue;
    if (std::optional<ProcessState> state = readState(entry)) states.push_back(std::move(*state));
  }
  std::ranges::sort(states, {}, [](const ProcessState& state) { return std::pair(state.rank, state.process); });
  return states;
}

RecordedSites::RecordedSites(const ProcessState& state) {
  for (const nlohmann::json& line : readJsonLines(beside(state.path, record::kSitesExtension))) {
    const uint32_t number = line.at("number");
    if (line.contains("log")) {
      testInCTestLog_ = join(CTestLog(line["log"]).testsOf(line.at("command")), " or ");
    } else if (line.contains("test")) {
      tests_[number] = line["test"];
    } else {
      stacks_[number] = stackTraceFrom(line.at("stack"));
      bySubject_.emplace(line.at("subject"), number);
    }
  }
}

std::optional<HostPlace> RecordedSites::placeOf(record::SiteNumbers origin) const {
  const auto stack = stacks_.find(origin.site);
  std::optional<HostPlace> place = stack == stacks_.end() ? std::nullopt : stack->second.place();
  if (const auto test = tests_.find(origin.test); place && test != tests_.end()) place->test = test->second;
  return place;
}

std::set<std::string> RecordedSites::otherPlacesOf(const std::string& subject) const {
  constexpr size_t kMostListed = 4;
  std::set<std::string> places;
  for (auto [entry, end] = bySubject_.equal_range(subject); entry != end && places.size() < kMostListed; ++entry) {
    if (const std::optional<HostPlace> place = placeOf({entry->second, 0})) places.insert(place->text());
  }
  return places;
}

std::optional<Report> positionOf(const ProcessState& state) {
  const std::vector<nlohmann::json> lines = readJsonLines(beside(state.path, record::kPositionExtension));
  return lines.empty() ? std::nullopt : std::optional(reportFrom(lines.front()));
}

}  // namespace clarify::cli
