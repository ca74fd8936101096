#include "cli/timeline/wording.hpp"

#include <span>

#include "support/text.hpp"

namespace clarify::cli {
namespace {

std::string inUnits(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string durationText(double nanoseconds) { return inUnits(nanoseconds, 1000, {"ns", "µs", "ms", "s"}); }
std::string bytesText(double bytes) { return inUnits(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}); }

std::vector<std::string> kernelsOf(const Label& label) { return split(label.subject, ';'); }

std::string nameOf(const Label& label, Entry::Kind kind) {
  constexpr size_t kMostKernels = 2;
  if (label.subject.empty()) return label.call;
  if (kind == Entry::Kind::Kernel) return label.subject;
  const std::vector<std::string> kernels = kernelsOf(label);
  if (kernels.size() <= kMostKernels) return format("{}: {}", label.call, join(kernels, ", "));
  return format("{}: {} and {} more", label.call, kernels.front(), kernels.size() - 1);
}

std::string detailOf(const Entry& entry) {
  if (entry.kind == Entry::Kind::Transfer && entry.sizes[0] != 0)
    return bytesText(static_cast<double>(entry.sizes[0])) + (entry.isUnchanged ? ", unchanged" : "");
  const size_t dimensions = std::min<size_t>(entry.dimensions, entry.sizes.size());
  if (dimensions == 0) return {};
  const std::string items = join(std::span(entry.sizes).first(dimensions), "x") + " work-items";
  return entry.local[0] == 0 ? items : items + " in groups of " + join(std::span(entry.local).first(dimensions), "x");
}

size_t Rows::rowOf(Numbers& known, uint32_t key, bool isQueue, const std::function<std::string()>& name) {
  constexpr size_t kMostOfKind = 500;
  if (known.size() >= kMostOfKind && !known.contains(key)) key = 0;
  const auto [row, isNew] = known.try_emplace(key, rows_.size());
  const uint32_t order = !isQueue ? known.size() : key != 0 ? 2 * kMostOfKind + key : INT32_MAX;
  if (isNew) rows_.push_back({key != 0 ? name() : isQueue ? "other queues" : "other threads", isQueue, order});
  return row->second;
}

size_t Rows::ofThread(const Entry& entry) {
  return rowOf(threads_, entry.thread, /*isQueue=*/false, [&] {
    return static_cast<int>(entry.thread) == log_.id() ? "main thread" : format("thread {}", entry.thread);
  });
}

size_t Rows::ofQueue(const Entry& entry) {
  return rowOf(queues_, entry.queue, /*isQueue=*/true,
               [&] { return format("queue {} on {}", entry.queue, log_.deviceOf(entry)); });
}

}  // namespace clarify::cli
