#include "observers/checker/unwritten_bytes.hpp"

#include <ranges>

#include "observers/checker/host_findings.hpp"
#include "runtime/memory.hpp"

namespace clarify::checker {
namespace {

Ranges gapsIn(const ShadowAccess& access) {
  Ranges gaps;
  if (!access.shadow) return gaps;
  for (const Range& range : access.ranges)
    std::ranges::copy(access.shadow->unwritten.rangesIn(range), std::back_inserter(gaps));
  return gaps;
}

/// Gaps whose lengths recur are padding, of structs or of rows. So is a gap that no whole number would fill.
bool looksLikePadding(const Ranges& gaps) {
  constexpr size_t kMostGapsInStruct = 8;
  const auto isOdd = [](const Range& gap) { return gap.size() < sizeof(int64_t) && gap.size() != sizeof(int32_t); };
  for (size_t period = 1; period <= std::min(kMostGapsInStruct, gaps.size() / 2); ++period) {
    if (std::ranges::equal(std::span(gaps).subspan(period), std::span(gaps).first(gaps.size() - period), {},
                           &Range::size, &Range::size))
      return true;
  }
  return std::ranges::all_of(gaps, isOdd);
}

/// Since the host's writes there cannot be seen, such memory must never count as unwritten.
bool isFreelyWritten(const Shadow& shadow) { return shadow.history->exposure == Exposure::FreeSvm; }

bool isForHost(const Copy& copy, const ShadowAccess& target) {
  return !target.shadow || (copy.to.allocation && copy.to.allocation->facts.isUsm() && isFreelyWritten(*target.shadow));
}

}  // namespace

bool mapsFreshBytes(const Operation& operation, const Accesses& possible) {
  return isMap(operation) && !possible.front().writes && gapsIn(possible.front()) == possible.front().ranges;
}

void checkReadBack(const Operation& operation, const Accesses& possible, Reports& reports) {
  const bool readsBack = operation.as<Copy>() ? isForHost(*operation.as<Copy>(), possible.front())
                                              : isMap(operation) && !possible.front().writes;
  if (!readsBack) return;
  const ShadowAccess& source = possible.back();
  const Ranges gaps = gapsIn(source);
  if (gaps.empty()) return;
  if (gaps == source.ranges ? !isMap(operation) : !looksLikePadding(gaps) && !source.shadow->isFilledInPart)
    reports.push_back(readsUnwrittenBytes(operation.origin, source.ranges, gaps));
}

void holdFindingsOnScratchSvm(const LaunchRecord& launch, Reports& reports) {
  if (launch.blamed.size() != 1 || launch.findings.size() != 1) return;
  const std::shared_ptr<Shadow>& scratch = launch.blamed.front();
  if (!scratch->history || scratch->history->exposure != Exposure::CoarseSvm) return;
  auto writes = launch.accesses | std::views::filter(&ShadowAccess::writes);
  if (writes.empty() || std::ranges::any_of(writes, [&](const ShadowAccess& write) { return write.shadow != scratch; }))
    return;
  scratch->history->heldFindings.push_back(std::move(reports.front()));
  reports.erase(reports.begin());
}

void releaseHeldFindings(const FinishedCommand& command, const Accesses& possible, Reports& reports) {
  for (const ShadowAccess& access : possible) {
    if (access.shadow && !discardsContents(command.operation, access))
      std::ranges::move(std::exchange(access.shadow->history->heldFindings, {}), std::back_inserter(reports));
  }
}

void markWritten(Shadow& shadow, const Ranges& ranges) {
  if (shadow.unwritten.isEmpty()) return;
  for (const Range& range : ranges) shadow.unwritten.assign(range, false);
}

void recordWrites(const FinishedCommand& command, const Accesses& possible) {
  const Operation& operation = command.operation;
  if (operation.as<Copy>()) {
    const ShadowAccess& source = possible.back();
    const ShadowAccess& target = possible.front();
    if (source.shadow && !source.shadow->unwritten.isEmpty() && target.shadow && !isFreelyWritten(*target.shadow))
      return propagateUnwritten(target, source, operation.origin.text());
  }
  const bool isToBeFilled = mapsFreshBytes(operation, possible);
  for (const ShadowAccess& access : possible) {
    if (!access.shadow) continue;
    // Code that ran without checks may have written all that it could, and so may the host through a mapping.
    if (command.record ? isFreelyWritten(*access.shadow) : access.writes || isToBeFilled)
      markWritten(*access.shadow, access.ranges);
  }
}

void UnwrittenUsm::add(const std::shared_ptr<Shadow>& shadow) {
  if (shadow && shadow->history->exposure == Exposure::DeviceUsm) shadows_.insert(shadow);
}

void UnwrittenUsm::noteFinished(const FinishedCommand& command, const Accesses& possible) {
  const auto* copy = command.operation.as<Copy>();
  if (copy && copy->to.allocation && !copy->to.allocation->isFreed) add(possible.front().shadow);
  const auto* launch = command.operation.as<Launch>();
  if (!launch || command.record || !launch->indirectKinds.has(AllocationKind::Device)) return;
  for (const std::shared_ptr<Shadow>& shadow : std::exchange(shadows_, {})) markWritten(*shadow, {{0, shadow->size}});
}

void FreshReads::sift(const Operation& operation, const Accesses& possible, Reports& found) {
  constexpr size_t kMostHeld = 16;
  const auto* copy = operation.as<Copy>();
  if (copy && !possible.back().shadow)
    std::erase_if(held_, [&](const auto& read) { return read.first == possible.front().shadow.get(); });
  const Memory* source = copy ? operation.accesses.back().root : nullptr;
  if (!found.empty() && source && source->residency() && gapsIn(possible.back()) == possible.back().ranges) {
    held_.emplace_back(possible.back().shadow.get(), std::move(found.back()));
    found.pop_back();
  }
  if (operation.as<Launch>() || held_.size() > kMostHeld) std::ranges::move(release(), std::back_inserter(found));
}

Reports FreshReads::release(const Shadow* shadow) {
  Reports reports;
  std::erase_if(held_, [&](const std::pair<const Shadow*, Report>& read) {
    const bool isDue = !shadow || read.first == shadow;
    if (isDue) reports.push_back(read.second);
    return isDue;
  });
  return reports;
}

}  // namespace clarify::checker
