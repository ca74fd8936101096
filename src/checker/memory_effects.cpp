#include "checker/memory_effects.hpp"

#include "checker/host_findings.hpp"

namespace clarify::checker {
namespace {

using Use = Allocation::Use;

constexpr size_t kMostRecentUses = 64;

bool isOrdered(const CommandTrace& earlier, const CommandTrace& later) {
  const auto known = later.follows.find(earlier.timeline);
  return earlier.seenAt < later.releasedAt || (known != later.follows.end() && known->second >= earlier.enqueuedAt);
}

std::optional<Range> conflict(const Use& use, const Touch& touch) {
  return use.writes || touch.writes ? firstOverlap(use.ranges, touch.ranges) : std::nullopt;
}

void checkOrder(const TracePointer& command, const Touch& touch, Reports& reports) {
  std::vector<Use>& uses = touch.allocation->recentUses;
  std::erase_if(uses, [&](const Use& use) { return use.command->seenAt < command->releasedAt; });
  for (const Use& use : uses) {
    const std::optional<Range> bytes = isOrdered(*use.command, *command) ? std::nullopt : conflict(use, touch);
    if (!bytes) continue;
    reports.push_back(unorderedCommands(use, *command, touch, *bytes));
    break;
  }
  if (uses.size() == kMostRecentUses) uses.erase(uses.begin());
  uses.push_back({command, touch.ranges, touch.writes});
}

/// Gaps of one length that recur are padding, of structs or of rows.
bool looksLikePadding(const Ranges& gaps) {
  const auto isLikeFirst = [&](const Range& gap) { return gap.size() == gaps.front().size(); };
  return std::ranges::all_of(gaps, [](const Range& gap) { return gap.size() < sizeof(int32_t); }) ||
         (gaps.size() > 1 && std::ranges::all_of(gaps, isLikeFirst));
}

void checkReadBack(const CommandTrace& command, const Touch& source, Reports& reports) {
  Ranges gaps;
  for (const Range& range : source.ranges)
    std::ranges::copy(source.allocation->unwritten.rangesIn(range), std::back_inserter(gaps));
  if (!gaps.empty() && (gaps == source.ranges || !looksLikePadding(gaps)))
    reports.push_back(readsUnwrittenBytes(command, source.ranges, gaps));
}

void applyTransfer(const CommandTrace& command, const std::vector<Touch>& touches, Reports& reports) {
  const Touch* source = touches.size() == 2 ? &touches.back() : nullptr;
  if (source && source->allocation && !touches.front().allocation) checkReadBack(command, *source, reports);
  followTransfer(touches.front(), source);
}

void applyLaunch(const CommandTrace& command, const std::vector<Touch>& touches, Reports& reports) {
  for (Report& finding : reports) {
    finding.site = command.origin.site.place();
    finding.notes.push_back(format("launched by {}", command.origin));
  }
  for (const Touch& touch : touches) {
    for (const auto& [begin, mapping] : touch.allocation->mappings) {
      if (const auto bytes = conflict(mapping, touch))
        reports.push_back(usesMappedMemory(mapping, command, touch, *bytes));
    }
  }
}

void applyMap(const TracePointer& command, const Touch& touch, Reports& reports) {
  if (touch.writes) {
    followTransfer(touch, nullptr);
  } else {
    checkReadBack(*command, touch, reports);
  }
  touch.allocation->mappings.emplace(touch.ranges.front().begin, Use{command, touch.ranges, touch.writes});
}

void applyUnmap(const Touch& touch) {
  auto& mappings = touch.allocation->mappings;
  const size_t begin = touch.ranges.front().begin;
  for (auto entry = mappings.lower_bound(begin); entry != mappings.end() && entry->first == begin; ++entry) {
    if (entry->second.ranges != touch.ranges) continue;
    mappings.erase(entry);
    return;
  }
}

}  // namespace

Reports applyEffects(const TracePointer& command, Effects& effects) {
  Reports reports = std::move(effects.findings);
  switch (effects.kind) {
    case Effects::Kind::Transfer: applyTransfer(*command, effects.touches, reports); break;
    case Effects::Kind::Launch: applyLaunch(*command, effects.touches, reports); break;
    case Effects::Kind::Map: applyMap(command, effects.touches.front(), reports); break;
    case Effects::Kind::Unmap: applyUnmap(effects.touches.front()); break;
  }
  for (const Touch& touch : effects.touches) {
    if (touch.allocation) checkOrder(command, touch, reports);
  }
  return reports;
}

}  // namespace clarify::checker
