#include "cli/timeline/process_log.hpp"

#include <fstream>

#include "report/json.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;

/// A line may be damaged after a crash, and is then no object.
nlohmann::json parseLine(const std::string& line) {
  return nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
}

std::ifstream namesOf(fs::path entries) { return std::ifstream(entries.replace_extension(timeline::kNamesExtension)); }

bool readEntry(std::istream& file, Entry& entry) {
  return static_cast<bool>(file.read(reinterpret_cast<char*>(&entry), sizeof entry));
}

/// Several threads may take their entries in one order and read the clock in another.
uint64_t firstTimeIn(const fs::path& path) {
  constexpr int kLookedAt = 256;
  std::ifstream file(path, std::ios::binary);
  uint64_t first = UINT64_MAX;
  Entry entry{};
  for (int i = 0; i < kLookedAt && readEntry(file, entry); ++i) {
    if (entry.called != 0) first = std::min(first, entry.called);
  }
  return first;
}

/// Gives each launch with an estimated length a start, which is the earliest that it can have had.
class Placer {
 public:
  void place(Entry& entry) {
    constexpr size_t kMostQueues = 4096;
    if (!entry.isCommand()) return;
    if (freeFrom_.size() == kMostQueues) freeFrom_.clear();
    uint64_t& freeFrom = freeFrom_[entry.queue];
    if (entry.isEstimated) {
      const bool hasRun = freeFrom != kNever && !entry.hasFailed;
      entry.started = hasRun ? std::max({freeFrom, entry.called, entry.returned}) : 0;
      entry.ended = hasRun ? entry.started + entry.ended : 0;
    }
    // What follows a command that did not end has not run.
    if (entry.ended != 0 || (!entry.hasFailed && entry.kind != Entry::Kind::Marker))
      freeFrom = entry.ended == 0 ? kNever : entry.ended;
  }

 private:
  static constexpr uint64_t kNever = UINT64_MAX;
  std::unordered_map<uint32_t, uint64_t> freeFrom_;
};

/// A place below the working directory is shown from there. One of Clarify's own threads has none.
std::string siteOf(const StackTrace& stack) {
  const auto startsThreads = [](const CodeAddress& code) { return code.binary.ends_with("/libc.so.6"); };
  if (stack.script.empty() && std::ranges::all_of(stack.native, startsThreads)) return {};
  std::optional<HostPlace> place = stack.place();
  if (!place) return {};
  std::error_code ignored;
  static const std::string kHere = fs::current_path(ignored) / "";
  if (place->file.starts_with(kHere)) place->file.erase(0, kHere.size());
  return place->text();
}

}  // namespace

std::vector<ProcessLog> ProcessLog::allIn(const fs::path& folder, uint64_t end) {
  std::vector<ProcessLog> logs;
  std::error_code isGone;
  for (const fs::path& path : fs::directory_iterator(folder, isGone)) {
    if (path.extension() != timeline::kEntriesExtension) continue;
    std::string line;
    std::getline(namesOf(path), line);
    const nlohmann::json process = parseLine(line);
    const uint64_t first = firstTimeIn(path);
    if (!process.contains("process") || first == UINT64_MAX) continue;
    ProcessLog& log = logs.emplace_back();
    log.path_ = path;
    log.id_ = process["process"];
    log.firstNumber_ = process["first"];
    log.origin_ = first;
    log.end_ = end;
    const std::string program = process["program"];
    log.title_ = process.contains("rank") ? format("{}, rank {}", program, process["rank"].get<unsigned>())
                                          : format("{}, process {}", program, log.id_);
  }
  std::ranges::sort(logs, {}, &ProcessLog::origin_);
  for (ProcessLog& log : logs) log.origin_ = logs.front().origin_;
  return logs;
}

void ProcessLog::load() {
  std::ifstream names = namesOf(path_);
  for (std::string text; std::getline(names, text);) {
    const nlohmann::json line = parseLine(text);
    if (line.contains("device")) devices_[line["device"]] = line["name"];
    if (line.contains("label"))
      labels_[line["label"]] = {line["call"], line["subject"], siteOf(stackTraceFrom(line["stack"]))};
  }
}

void ProcessLog::forEach(const std::function<void(uint64_t, const Entry&)>& visit) const {
  std::ifstream file(path_, std::ios::binary);
  // A process that has outlived the command may still be writing.
  std::error_code isGone;
  const uint64_t count = fs::file_size(path_, isGone) / sizeof(Entry);
  Entry entry{};
  Placer placer;
  for (uint64_t index = 0; index < count && readEntry(file, entry); ++index) {
    placer.place(entry);
    if (entry.called != 0 || entry.kind == Entry::Kind::MoreAwaited) visit(index, entry);
  }
}

void ProcessLog::forEachAwaited(uint64_t index, const Entry& entry,
                                const std::function<void(uint64_t, uint64_t)>& visit) const {
  if (entry.kind == Entry::Kind::MoreAwaited) index = entry.sizes[0] - firstNumber_;
  for (const uint64_t number : entry.awaited) {
    if (number >= firstNumber_ && number - firstNumber_ < index) visit(number - firstNumber_, index);
  }
}

const Label& ProcessLog::labelOf(const Entry& entry) const {
  static const Label kUnknown{"an unknown call"};
  const auto known = labels_.find(entry.label);
  return known == labels_.end() ? kUnknown : known->second;
}

std::string ProcessLog::deviceOf(const Entry& entry) const {
  const auto known = devices_.find(entry.device);
  return known == devices_.end() ? "an unknown device" : known->second;
}

std::optional<Interval> ProcessLog::interval(uint64_t begin, uint64_t end) const {
  if (begin == 0) return std::nullopt;
  begin = std::max(begin, origin_);
  return Interval{begin - origin_, std::max(end == 0 ? end_ : end, begin) - origin_, end == 0};
}

std::optional<Interval> ProcessLog::callOf(const Entry& entry) const {
  return entry.isStep ? std::nullopt : interval(entry.called, entry.returned);
}

std::optional<Interval> ProcessLog::runOf(const Entry& entry) const { return interval(entry.started, entry.ended); }

uint64_t ProcessLog::costOf(const Entry& entry) const {
  const std::optional<Interval> spent = entry.isCommand() ? runOf(entry) : callOf(entry);
  return spent && !spent->isCutShort ? spent->length() : 0;
}

}  // namespace clarify::cli
