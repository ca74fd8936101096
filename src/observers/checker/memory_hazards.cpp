#include "observers/checker/memory_hazards.hpp"

#include "observers/checker/host_findings.hpp"
#include "observers/checker/unwritten_bytes.hpp"
#include "runtime/guarded_memory.hpp"

namespace clarify::checker {
namespace {

constexpr size_t kMostRecentUses = 64;

void checkOrder(const CommandTrace& command, const ShadowAccess& access, Reports& reports) {
  for (const Use& use : access.shadow->history->recentUses) {
    if (!(use.writes || access.writes) || isOrdered(*use.command, command)) continue;
    if (const std::optional<Range> bytes = firstOverlap(use.ranges, access.ranges))
      return reports.push_back(unorderedCommands(use, command, access, *bytes));
  }
}

void recordUse(const TracePointer& command, const ShadowAccess& access) {
  std::vector<Use>& uses = access.shadow->history->recentUses;
  // Whatever is unordered with a use that this one repeats is unordered with this one too.
  std::erase_if(uses, [&](const Use& use) {
    return use.command->seenAt < command->releasedAt ||
           (use.writes <= access.writes && isOrdered(*use.command, *command) && use.ranges == access.ranges);
  });
  if (uses.size() == kMostRecentUses) uses.erase(uses.begin());
  uses.push_back({command, access.ranges, access.writes});
}

/// A transfer to or from a memory object takes mapped SVM as it takes any memory of the host's.
bool mayUseMappedBytes(const Operation& operation, const ShadowAccess& access) {
  return operation.as<Copy>() && (operation.as<Copy>()->to.owner || operation.as<Copy>()->from.owner) &&
         access.shadow->history->exposure == Exposure::CoarseSvm;
}

std::optional<Report> checkNotMapped(const CommandTrace& command, const ShadowAccess& access) {
  const MemoryHistory& history = *access.shadow->history;
  for (const auto* index : {&history.mappedForWriting, &history.mappedForReading}) {
    if (index->isEmpty() || (index == &history.mappedForReading && !access.writes)) continue;
    for (const Range& range : access.ranges) {
      for (const RangeKey& row : index->overlapping(range, /*most=*/1)) {
        return usesMappedMemory((*index->find(row))->use, command, access,
                                {std::max(row.begin, range.begin), std::min(row.end, range.end)});
      }
    }
  }
  return std::nullopt;
}

RangeIndex<const LiveMapping*>& indexOf(MemoryHistory& history, const LiveMapping& mapping) {
  return mapping.use.writes ? history.mappedForWriting : history.mappedForReading;
}

void addMapping(const TracePointer& command, const ShadowAccess& access, bool isFresh, ChangeWatch& changes) {
  MemoryHistory& history = *access.shadow->history;
  const Use use{command, access.ranges, access.writes};
  LiveMapping& mapping = history.mappings.emplace(access.ranges.front().begin, LiveMapping{use})->second;
  if (!access.writes && !isFresh && history.mappedForWriting.overlapping(boundsOf(access.ranges), /*most=*/1).empty())
    mapping.watch = changes.begin(addressesOf(access));
  for (const Range& row : access.ranges) mapping.rows.push_back(indexOf(history, mapping).insert(row, &mapping));
  ++access.shadow->liveMappings;
}

/// Gives the mapping that has ended. An unmap of SVM knows only where that starts.
std::optional<LiveMapping> removeMapping(const Operation& unmap, const ShadowAccess& access) {
  MemoryHistory& history = *access.shadow->history;
  const size_t begin = access.ranges.front().begin;
  for (auto entry = history.mappings.lower_bound(begin); entry != history.mappings.end() && entry->first == begin;
       ++entry) {
    const LiveMapping& mapping = entry->second;
    if (unmap.as<Unmap>() && (mapping.use.writes != access.writes || mapping.use.ranges != access.ranges)) continue;
    for (const RangeKey& row : mapping.rows) indexOf(history, mapping).erase(row);
    --access.shadow->liveMappings;
    return std::move(history.mappings.extract(entry).mapped());
  }
  return std::nullopt;
}

void applyUnmap(const TracePointer& command, const Operation& unmap, const ShadowAccess& access, ChangeWatch& changes,
                Reports& reports) {
  const std::optional<LiveMapping> mapping = removeMapping(unmap, access);
  if (!mapping) return;
  const Use& use = mapping->use;
  // Another driver may have taken its SVM away from the host by now.
  const bool wasWritten = mapping->watch && changes.end(*mapping->watch) &&
                          !firstUnreadable(addressBoundsOf({.shadow = access.shadow, .ranges = use.ranges}));
  if (wasWritten) reports.push_back(writeThroughReadMapping(use, *command));
  if (wasWritten || use.writes) markWritten(*access.shadow, use.ranges);
  const ShadowAccess mapped{.shadow = access.shadow, .ranges = use.ranges, .writes = use.writes};
  checkOrder(*command, mapped, reports);
  recordUse(command, mapped);
}

}  // namespace

void checkAndRecordUses(const TracePointer& command, const Operation& operation, std::span<const ShadowAccess> accesses,
                        bool isFresh, ChangeWatch& changes, Reports& reports) {
  const Shadow* foundMapped = nullptr;
  for (const ShadowAccess& access : accesses) {
    if (!access.shadow || !access.shadow->history || access.ranges.empty()) continue;
    const MemoryHistory& history = *access.shadow->history;
    if (history.allowsConcurrentUse) continue;
    if (history.exposure == Exposure::FreeSvm && (isMap(operation) || isUnmap(operation))) continue;
    if (isUnmap(operation)) return applyUnmap(command, operation, access, changes, reports);
    // One cause gives one report, though a launch may read and write the mapped bytes, and be unordered with the map.
    if (access.shadow.get() != foundMapped && !isMap(operation) && !mayUseMappedBytes(operation, access) &&
        history.exposure != Exposure::FreeSvm) {
      if (std::optional<Report> report = checkNotMapped(*command, access)) {
        reports.push_back(std::move(*report));
        foundMapped = access.shadow.get();
      }
    }
    if (access.shadow.get() != foundMapped) checkOrder(*command, access, reports);
    recordUse(command, access);
    if (isMap(operation)) addMapping(command, access, isFresh, changes);
  }
}

}  // namespace clarify::checker
