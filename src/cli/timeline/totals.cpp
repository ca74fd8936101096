#include "cli/timeline/totals.hpp"

#include <algorithm>
#include <utility>

#include "cli/timeline/wording.hpp"
#include "report/report.hpp"

namespace clarify::cli {
namespace {

using Kind = Entry::Kind;

/// Every kernel is listed.
constexpr size_t kMostOtherRows = 12;

std::string placeOf(const std::map<std::string, uint64_t>& sites) {
  if (sites.empty()) return {};
  const std::string& costliest =
      std::ranges::max_element(sites, {}, [](const auto& site) { return site.second; })->first;
  return sites.size() == 1 ? costliest : format("{} and {} more", costliest, sites.size() - 1);
}

}  // namespace

void Totals::Sum::operator+=(const Sum& other) {
  calls += other.calls;
  timed += other.timed;
  nanoseconds += other.nanoseconds;
  bytes += other.bytes;
  estimated += other.estimated;
  cutShort += other.cutShort;
  failed += other.failed;
}

void Totals::add(const ProcessLog& log, const Entry& entry) {
  const std::optional<Interval> call = log.callOf(entry);
  const std::optional<Interval> run = log.runOf(entry);
  end_ = std::max({end_, call ? call->end : 0, run ? run->end : 0});
  const auto count = [&](Kind kind, const std::optional<Interval>& spent) {
    Sum& sum = current_.try_emplace({kind, entry.label, entry.device}, entry, Sum()).first->second.second;
    const bool isTimed = spent && !spent->isCutShort;
    if (entry.hasFailed) return sum += {.failed = 1};
    sum += {.calls = 1,
            .timed = isTimed,
            .nanoseconds = isTimed ? spent->length() : 0,
            .bytes = kind == Kind::Transfer ? entry.sizes[0] : 0,
            .estimated = isTimed && entry.isEstimated,
            .cutShort = spent && spent->isCutShort};
  };
  if (entry.kind == Kind::Kernel || entry.kind == Kind::Transfer || entry.kind == Kind::Build)
    count(entry.kind, entry.isCommand() ? run : call);
  if (entry.isBlocking && !entry.hasFailed) count(Kind::Wait, call);
}

void Totals::endProcess(const ProcessLog& log) {
  ++processes_;
  for (const auto& [key, known] : std::exchange(current_, {})) {
    const auto& [entry, sum] = known;
    const Kind kind = std::get<Kind>(key);
    const Label& label = log.labelOf(entry);
    const std::string device = kind == Kind::Kernel ? *devices_.insert(log.deviceOf(entry)).first : "";
    Group& group = groups_[kind][{nameOf(label, kind), device}];
    group.sum += sum;
    group.keyword = kind == Kind::Kernel ? nameOf(label, kind) : label.call;
    if (!label.site.empty()) group.sites[label.site] += sum.nanoseconds;
  }
}

TimesTable::Section Totals::sectionOf(const char* title, Kind kind, uint64_t whole) const {
  TimesTable::Section section{title};
  if (!groups_.contains(kind)) return section;
  const auto addRow = [&](std::string name, const Group& group) {
    const Sum& sum = group.sum;
    const auto total = static_cast<double>(sum.nanoseconds);
    const bool hasShare = sum.timed != 0 && kind != Kind::Wait && whole != 0;
    if (sum.bytes != 0) name += format(" ({})", bytesText(static_cast<double>(sum.bytes)));
    section.rows.push_back({std::move(name), format("{}", sum.calls), sum.timed == 0 ? "-" : durationText(total),
                            sum.timed == 0 ? "-" : durationText(total / static_cast<double>(sum.timed)),
                            hasShare ? format("{:.1f}%", 100 * total / static_cast<double>(whole)) : "",
                            placeOf(group.sites), group.keyword});
  };
  std::vector<const Groups::value_type*> sorted;
  for (const Groups::value_type& group : groups_.at(kind)) {
    if (group.second.sum.calls != 0) sorted.push_back(&group);
  }
  std::ranges::sort(sorted, std::greater(), [](const auto* group) { return group->second.sum.nanoseconds; });
  const size_t shown = kind == Kind::Kernel || sorted.size() <= kMostOtherRows ? sorted.size() : kMostOtherRows - 1;
  Group others;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const auto& [name, device] = sorted[i]->first;
    if (i >= shown) {
      others.sum += sorted[i]->second.sum;
    } else {
      addRow(devices_.size() > 1 && !device.empty() ? format("{} on {}", name, device) : name, sorted[i]->second);
    }
  }
  if (shown != sorted.size()) addRow(format("{} others", sorted.size() - shown), others);
  return section;
}

std::vector<std::string> Totals::notes() const {
  std::vector<std::string> notes;
  const auto note = [&](const char* heading, const auto& countIn) {
    constexpr size_t kMostNames = 4;
    std::map<std::string, uint64_t> counts;
    for (const auto& [kind, groups] : groups_) {
      for (const auto& [key, group] : groups) {
        if (const uint64_t count = countIn(group.sum)) counts[key.first] = std::max(counts[key.first], count);
      }
    }
    std::vector<std::string> names;
    names.reserve(counts.size());
    for (const auto& [name, count] : counts) names.push_back(count == 1 ? name : format("{} ({} times)", name, count));
    if (names.size() > kMostNames) {
      names.resize(kMostNames);
      names.push_back(format("and {} more", counts.size() - kMostNames));
    }
    if (!names.empty()) notes.push_back(format("{}: {}", heading, join(names, ", ")));
  };
  note("Estimated from a sample of like launches, unless CLARIFY_SAMPLE is 0",
       [](const Sum& sum) { return sum.estimated; });
  note("Still under way when the program ended, so not in the totals", [](const Sum& sum) { return sum.cutShort; });
  note("Without times from the device, so not in the totals",
       [](const Sum& sum) { return sum.calls - sum.timed - sum.cutShort; });
  note("Refused or failed, so not counted", [](const Sum& sum) { return sum.failed; });
  return notes;
}

TimesTable Totals::table() const {
  if (processes_ == 0) return {"the program made no OpenCL call that has a time"};
  uint64_t whole = 0;
  for (const auto& [kind, groups] : groups_) {
    for (const auto& [key, group] : groups) whole += kind == Kind::Wait ? 0 : group.sum.nanoseconds;
  }
  TimesTable table{
      format("{} of kernels, transfers and builds within {}{}{}", durationText(static_cast<double>(whole)),
             durationText(static_cast<double>(end_)), processes_ == 1 ? "" : format(", in {} processes", processes_),
             devices_.size() == 1 ? ", on " + *devices_.begin() : ""),
      {sectionOf("Kernels", Kind::Kernel, whole), sectionOf("Transfers", Kind::Transfer, whole),
       sectionOf("Builds", Kind::Build, whole), sectionOf("Host waits", Kind::Wait, whole)},
      notes()};
  std::erase_if(table.sections, [](const TimesTable::Section& section) { return section.rows.empty(); });
  return table;
}

std::string TimesTable::text() const {
  constexpr size_t kWidestName = 56;
  size_t width = std::string_view("Host waits").size();
  for (const Section& section : sections) {
    for (const Row& row : section.rows) width = std::max(width, std::min(printable(row.name).size(), kWidestName));
  }
  std::string text = format("\nclarify: {}\n", printable(title));
  const auto addLine = [&](const std::string& name, const Row& row) {
    std::string line = format("  {:<{}} {:>8} {:>9} {:>9} {:>7}  {}", printable(name), width + 2, row.calls, row.total,
                              row.mean, row.share, printable(row.place));
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  };
  for (const Section& section : sections) {
    addLine(section.title,
            &section == sections.data() ? Row{"", "calls", "total", "mean", "share", "called at"} : Row());
    for (const Row& row : section.rows) addLine("  " + row.name, row);
  }
  for (const std::string& note : notes) text += format("  {}\n", printable(note));
  return text;
}

}  // namespace clarify::cli
