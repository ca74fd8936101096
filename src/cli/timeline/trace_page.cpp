// A timeline as one page of HTML. The files in page/ are the viewer, and page/model.js reads what this writes.

#include <span>

#include "cli/timeline/trace_writer.hpp"
#include "cli/timeline/wording.hpp"
#include "report/json.hpp"
#include "support/embedded_text.hpp"

namespace clarify {
std::span<const EmbeddedText> pageFiles();
}

namespace clarify::cli {
namespace {

using Json = nlohmann::json;

std::string_view pageFile(std::string_view name) {
  return std::ranges::find(pageFiles(), name, &EmbeddedText::name)->contents;
}

/// The entries go in blocks, each with the texts that it names by their positions.
class TracePage final : public TraceWriter {
 public:
  TracePage(const std::filesystem::path& path, std::string command) : TraceWriter(path), command_(std::move(command)) {
    write(kStartOfPage);
    write(pageFile("frame"));
    write(format("<style>\n{}</style>\n", pageFile("style")));
  }

  void beginProcess(const ProcessLog& log) override {
    endProcess();
    title_ = log.title();
    rows_.emplace(log);
  }

  void add(const ProcessLog& log, uint64_t index, const Entry& entry) override {
    constexpr size_t kMostNumbers = 1 << 16;
    if (entry.kind != Entry::Kind::MoreAwaited) addEntry(log, index, entry);
    log.forEachAwaited(index, entry, [&](uint64_t from, uint64_t to) { arrows_.insert(arrows_.end(), {from, to}); });
    if (numbers_.size() + arrows_.size() >= kMostNumbers) endBlock();
  }

  void finish(const TimesTable& table, const std::vector<Advice>& advice) override {
    endProcess();
    Json summary = {{"command", command_},
                    {"title", table.title},
                    {"notes", table.notes},
                    {"sections", Json::array()},
                    {"advice", Json::array()}};
    for (const auto& [title, rows] : table.sections) {
      Json& section = summary["sections"].emplace_back(Json{{"title", title}});
      for (const TimesTable::Row& row : rows)
        section["rows"].push_back({row.keyword, row.name, row.calls, row.total, row.mean, row.share, row.place});
    }
    for (const auto& [name, message, place, help] : advice) summary["advice"].push_back({name, message, place, help});
    writeData("summary", summary);
    write(format("<script>\n{}{}{}</script>\n", pageFile("model"), pageFile("view"), pageFile("controls")));
    flush();
  }

 private:
  /// Without a `<`, no text can end the element or start another.
  void writeData(const char* kind, const Json& data) {
    write(format(R"(<script type="application/json" class="{}">)", kind));
    const std::string text = toLine(data);
    size_t done = 0;
    for (size_t next = 0; (next = text.find('<', done)) != std::string::npos; done = next + 1)
      write(text.substr(done, next - done) + "\\u003c");
    write(text.substr(done) + "</script>\n");
  }

  void addEntry(const ProcessLog& log, uint64_t index, const Entry& entry) {
    const Label& label = log.labelOf(entry);
    const auto [known, isNewLabel] = labelPositions_.try_emplace(entry.label, labels_.size());
    if (isNewLabel) labels_.push_back({nameOf(label, entry.kind), label.call, label.site, entry.kind});
    const auto [detail, isNewDetail] = detailPositions_.try_emplace(detailOf(entry), details_.size());
    if (isNewDetail) details_.push_back(detail->first);

    const std::optional<Interval> call = log.callOf(entry);
    const std::optional<Interval> run = log.runOf(entry);
    const int flags = entry.isCommand() | entry.isBlocking << 1 | entry.hasFailed << 2 |
                      (call && call->isCutShort) << 3 | (run && run->isCutShort) << 4 | entry.isEstimated << 5;
    numbers_.insert(numbers_.end(), {static_cast<int64_t>(index - std::exchange(lastIndex_, index)), known->second,
                                     detail->second, flags});
    const auto addInterval = [&](const std::optional<Interval>& time, size_t row, uint64_t& before) {
      if (!time) return numbers_.push_back(-1);
      numbers_.insert(numbers_.end(), {static_cast<int64_t>(row),
                                       static_cast<int64_t>(time->begin - std::exchange(before, time->begin)),
                                       static_cast<int64_t>(time->length())});
    };
    addInterval(call, call ? rows_->ofThread(entry) : 0, lastCall_);
    addInterval(run, run ? rows_->ofQueue(entry) : 0, lastRun_);
  }

  void endBlock() {
    writeData("block", {{"labels", std::exchange(labels_, Json::array())},
                        {"details", std::exchange(details_, {})},
                        {"numbers", std::exchange(numbers_, {})},
                        {"arrows", std::exchange(arrows_, {})}});
    labelPositions_.clear();
    detailPositions_.clear();
  }

  void endProcess() {
    if (!rows_) return;
    endBlock();
    Json rows = Json::array();
    for (const auto& [name, isQueue, order] : rows_->all())
      rows.push_back({{"name", name}, {"isQueue", isQueue}, {"order", order}});
    writeData("process", {{"title", title_}, {"rows", rows}, {"count", lastIndex_ + 1}});
    lastIndex_ = lastCall_ = lastRun_ = 0;
  }

  std::string command_;

  // These are about the present process. An index or a time is written as its distance from the one before.
  std::string title_;
  std::optional<Rows> rows_;
  uint64_t lastIndex_ = 0;
  uint64_t lastCall_ = 0;
  uint64_t lastRun_ = 0;

  // These are about the present block.
  Json labels_ = Json::array();
  std::unordered_map<uint32_t, int64_t> labelPositions_;
  std::vector<std::string> details_;
  std::unordered_map<std::string, int64_t> detailPositions_;
  std::vector<int64_t> numbers_;
  std::vector<uint64_t> arrows_;
};

}  // namespace

std::unique_ptr<TraceWriter> writeTracePage(const std::filesystem::path& path, std::string command) {
  return std::make_unique<TracePage>(path, std::move(command));
}

}  // namespace clarify::cli
