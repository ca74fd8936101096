#include "observers/checker/memory_hazards.hpp"

#include "observers/checker/host_findings.hpp"

namespace clarify::checker {
namespace {

constexpr size_t kMostRecentUses = 64;

bool isOrdered(const CommandTrace& earlier, const CommandTrace& later) {
  const auto known = later.clock.find(earlier.sequence);
  return earlier.seenAt < later.releasedAt || (known != later.clock.end() && known->second >= earlier.enqueuedAt);
}

std::optional<Range> conflict(const Use& use, const ShadowAccess& access) {
  return use.writes || access.writes ? firstOverlap(use.ranges, access.ranges) : std::nullopt;
}

void checkOrder(const TracePointer& command, const ShadowAccess& access, Reports& reports) {
  std::vector<Use>& uses = access.shadow->history->recentUses;
  std::erase_if(uses, [&](const Use& use) { return use.command->seenAt < command->releasedAt; });
  for (const Use& use : uses) {
    const std::optional<Range> bytes = isOrdered(*use.command, *command) ? std::nullopt : conflict(use, access);
    if (!bytes) continue;
    reports.push_back(unorderedCommands(use, *command, access, *bytes));
    break;
  }
  if (uses.size() == kMostRecentUses) uses.erase(uses.begin());
  uses.push_back({command, access.ranges, access.writes});
}

/// Gaps of one length that recur are padding, of structs or of rows.
bool looksLikePadding(const Ranges& gaps) {
  const auto isLikeFirst = [&](const Range& gap) { return gap.size() == gaps.front().size(); };
  return std::ranges::all_of(gaps, [](const Range& gap) { return gap.size() < sizeof(int32_t); }) ||
         (gaps.size() > 1 && std::ranges::all_of(gaps, isLikeFirst));
}

void checkReadBack(const CommandTrace& command, const ShadowAccess& source, Reports& reports) {
  Ranges gaps;
  for (const Range& range : source.ranges)
    std::ranges::copy(source.shadow->unwritten.rangesIn(range), std::back_inserter(gaps));
  if (!gaps.empty() && (gaps == source.ranges || !looksLikePadding(gaps)))
    reports.push_back(readsUnwrittenBytes(command, source.ranges, gaps));
}

void applyTransfer(const CommandTrace& command, std::span<const ShadowAccess> accesses, Reports& reports) {
  const ShadowAccess* source = accesses.size() == 2 ? &accesses.back() : nullptr;
  if (source && source->shadow && !accesses.front().shadow) checkReadBack(command, *source, reports);
  propagateUnwritten(accesses.front(), source);
}

void applyLaunch(const CommandTrace& command, std::span<const ShadowAccess> accesses, Reports& reports) {
  for (Report& finding : reports) {
    finding.site = command.origin.site.place();
    finding.notes.push_back(format("launched by {}", command.origin));
  }
  for (const ShadowAccess& access : accesses) {
    for (const auto& [begin, mapping] : access.shadow->history->mappings) {
      if (const auto bytes = conflict(mapping, access))
        reports.push_back(usesMappedMemory(mapping, command, access, *bytes));
    }
  }
}

void applyMap(const TracePointer& command, const ShadowAccess& access, Reports& reports) {
  if (access.writes) {
    propagateUnwritten(access, nullptr);
  } else {
    checkReadBack(*command, access, reports);
  }
  access.shadow->history->mappings.emplace(access.ranges.front().begin, Use{command, access.ranges, access.writes});
  ++access.shadow->liveMappings;
}

void applyUnmap(const ShadowAccess& access) {
  auto& mappings = access.shadow->history->mappings;
  const size_t begin = access.ranges.front().begin;
  for (auto entry = mappings.lower_bound(begin); entry != mappings.end() && entry->first == begin; ++entry) {
    if (entry->second.ranges != access.ranges) continue;
    mappings.erase(entry);
    --access.shadow->liveMappings;
    return;
  }
}

ShadowAccess inShadow(const MemoryAccess& access) {
  return {access.storage ? access.storage->shadow : nullptr, access.ranges(), access.writes()};
}

/// Code that ran without checks may have written all that it could.
void assumeWritten(const Operation& operation) {
  for (const MemoryAccess& access : operation.accesses) {
    if (access.writes()) propagateUnwritten(inShadow(access), nullptr);
  }
}

}  // namespace

std::vector<ShadowAccess> exactAccessesOf(const FinishedCommand& command) {
  const Operation& operation = command.operation;
  if (command.record) return command.record->accesses;
  if (operation.as<Launch>() || operation.as<HostTask>() || operation.as<Migrate>()) return {};
  std::vector<ShadowAccess> accesses;
  accesses.reserve(operation.accesses.size());
  for (const MemoryAccess& access : operation.accesses) accesses.push_back(inShadow(access));
  return accesses;
}

Reports checkAndRecord(const TracePointer& trace, const FinishedCommand& command,
                       std::span<const ShadowAccess> accesses) {
  const Operation& operation = command.operation;
  Reports reports;
  if (command.record) {
    reports = command.record->findings;
    applyLaunch(*trace, accesses, reports);
  } else if (operation.as<Copy>() || operation.as<Fill>()) {
    applyTransfer(*trace, accesses, reports);
  } else if (operation.as<Map>()) {
    applyMap(trace, accesses.front(), reports);
  } else if (operation.as<Unmap>()) {
    applyUnmap(accesses.front());
  } else {
    assumeWritten(operation);
  }
  for (const ShadowAccess& access : accesses) {
    if (access.shadow) checkOrder(trace, access, reports);
  }
  return reports;
}

}  // namespace clarify::checker
