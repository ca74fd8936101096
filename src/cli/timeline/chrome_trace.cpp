// The Trace Event Format of Chrome, which Perfetto opens.

#include <set>

#include "cli/timeline/trace_writer.hpp"
#include "cli/timeline/wording.hpp"
#include "report/json.hpp"

namespace clarify::cli {
namespace {

using Kind = Entry::Kind;

std::string inQuotes(const std::string& text) {
  std::string line = toLine(text);
  line.pop_back();
  return line;
}

std::string microseconds(uint64_t nanoseconds) { return format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000); }

const char* categoryOf(Kind kind) {
  switch (kind) {
    case Kind::Kernel: return "kernel";
    case Kind::Transfer: return "transfer";
    case Kind::Build: return "build";
    case Kind::Wait: return "wait";
    case Kind::Marker: return "marker";
    default: return "clarify";
  }
}

class ChromeTrace final : public TraceWriter {
 public:
  explicit ChromeTrace(const std::filesystem::path& path) : TraceWriter(path) { write(kStartOfChromeTrace); }

  void beginProcess(const ProcessLog& log) override {
    // A process may have had the id of an earlier one, and `exec` keeps it.
    process_ = log.id();
    while (!processes_.insert(process_).second) ++process_;
    rows_.emplace(log);
    tracks_.clear();
    texts_.clear();
    recent_.assign(kMostRecent, {});
    addEvent(format(R"({{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":{}}}}})", process_,
                    inQuotes(log.title())));
  }

  void add(const ProcessLog& log, uint64_t index, const Entry& entry) override {
    if (entry.kind != Kind::MoreAwaited) addSlices(log, index, entry);
    log.forEachAwaited(index, entry, [&](uint64_t awaited, uint64_t waiting) {
      const Slice& from = recent_[awaited % kMostRecent];
      const Slice& to = recent_[waiting % kMostRecent];
      if (from.index == awaited && to.index == waiting) addArrow("dependency", from, to);
    });
  }

  void finish(const TimesTable& /*table*/, const std::vector<Advice>& /*advice*/) override {
    write("\n],\"displayTimeUnit\":\"ns\"}\n");
    flush();
  }

 private:
  /// An arrow reaches back at most this many entries.
  static constexpr size_t kMostRecent = 1 << 16;

  /// Slices on a track may not overlap, so a queue has more than one if its commands do.
  struct Track {
    size_t id;
    uint64_t freeFrom;
  };
  /// Where an arrow meets a command. None leads to a wait, since Perfetto turns round an arrow to what began earlier.
  struct Slice {
    uint64_t index = UINT64_MAX;
    size_t track = 0;
    uint64_t time = 0;
  };
  /// Those of a label, in quotes.
  struct Texts {
    std::string name;
    std::string call;
    std::string site;
  };

  void addEvent(const std::string& event) {
    write(std::exchange(isFirst_, false) ? "\n" : ",\n");
    write(event);
  }

  Track& addTrack(size_t row) {
    const auto& [name, isQueue, order] = rows_->all()[row];
    std::vector<Track>& tracks = tracks_[row];
    Track& track = tracks.emplace_back(Track{++trackCount_});
    const std::string start = format(R"({{"ph":"M","pid":{},"tid":{},"name":)", process_, track.id);
    addEvent(format(R"({}"thread_name","args":{{"name":{}}}}})", start,
                    inQuotes(tracks.size() == 1 ? name : format("{}, track {}", name, tracks.size()))));
    addEvent(format(R"({}"thread_sort_index","args":{{"sort_index":{}}}}})", start, order));
    return track;
  }

  /// A slice that overlaps the one before only by the error of the device's clock is moved behind it.
  size_t trackFor(size_t row, Interval& run, bool isOutOfOrder) {
    constexpr size_t kMostTracks = 32;
    const uint64_t tolerance = isOutOfOrder ? 0 : 5000;
    std::vector<Track>& tracks = tracks_[row];
    const auto free =
        std::ranges::find_if(tracks, [&](Track track) { return track.freeFrom <= run.begin + tolerance; });
    const bool isFree = free != tracks.end();
    Track& track = isFree ? *free : tracks.size() < kMostTracks ? addTrack(row) : tracks.back();
    if (isFree && track.freeFrom > run.begin) run = {track.freeFrom, track.freeFrom + run.length(), run.isCutShort};
    track.freeFrom = std::max(track.freeFrom, run.end + (run.length() == 0));
    return track.id;
  }

  void addSlices(const ProcessLog& log, uint64_t index, const Entry& entry) {
    const auto [known, isNew] = texts_.try_emplace(entry.label);
    Texts& texts = known->second;
    if (const Label& label = log.labelOf(entry); isNew)
      texts = {inQuotes(nameOf(label, entry.kind)), inQuotes(label.call), inQuotes(label.site)};
    const std::string detail = detailOf(entry);
    const auto addSlice = [&](const std::string& name, const char* category, size_t track, const Interval& time) {
      addEvent(
          format(R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{"site":{}{}{}{}{}}}}})",
                 name, category, process_, track, microseconds(time.begin),
                 microseconds(std::max<uint64_t>(time.length(), 1)), texts.site,
                 detail.empty() ? "" : format(R"(,"size":"{}")", detail), entry.hasFailed ? R"(,"failed":true)" : "",
                 time.isCutShort ? R"(,"unfinished":true)" : "", entry.isEstimated ? R"(,"estimated":true)" : ""));
      return Slice{index, track, time.begin};
    };
    std::optional<Slice> call;
    if (const std::optional<Interval> time = log.callOf(entry)) {
      const size_t row = rows_->ofThread(entry);
      const size_t track = tracks_[row].empty() ? addTrack(row).id : tracks_[row].front().id;
      call = entry.isCommand() ? addSlice(texts.call, entry.isBlocking ? "wait" : "call", track, *time)
                               : addSlice(texts.name, categoryOf(entry.kind), track, *time);
    }
    if (std::optional<Interval> time = log.runOf(entry)) {
      const size_t track = trackFor(rows_->ofQueue(entry), *time, entry.isOutOfOrder);
      const Slice& run = recent_[index % kMostRecent] = addSlice(texts.name, categoryOf(entry.kind), track, *time);
      if (call) addArrow("enqueue", *call, run);
    }
  }

  void addArrow(const char* name, const Slice& from, const Slice& to) {
    if (to.time < from.time) return;
    const std::string common = format(R"("name":"{0}","cat":"{0}","id":{1},"pid":{2})", name, ++arrowCount_, process_);
    addEvent(format(R"({{"ph":"s",{},"tid":{},"ts":{}}})", common, from.track, microseconds(from.time)));
    addEvent(format(R"({{"ph":"f","bp":"e",{},"tid":{},"ts":{}}})", common, to.track, microseconds(to.time)));
  }

  bool isFirst_ = true;
  std::set<int> processes_;
  size_t trackCount_ = 0;
  uint64_t arrowCount_ = 0;

  // These are about the present process.
  int process_ = 0;
  std::optional<Rows> rows_;
  std::map<size_t, std::vector<Track>> tracks_;  ///< By row.
  std::unordered_map<uint32_t, Texts> texts_;
  std::vector<Slice> recent_;
};

}  // namespace

std::unique_ptr<TraceWriter> writeChromeTrace(const std::filesystem::path& path) {
  return std::make_unique<ChromeTrace>(path);
}

}  // namespace clarify::cli
