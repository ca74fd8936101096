#include "observers/checker/transfers.hpp"

#include "observers/checker/host_findings.hpp"

namespace clarify::checker {
namespace {

bool isApplications(const ShadowAccess& access) { return !access.shadow && !access.ranges.empty(); }

}  // namespace

void Transfers::add(const TracePointer& command, const Operation& operation, const Accesses& accesses) {
  if (command->isBlocking || !operation.as<Copy>() || std::ranges::none_of(accesses, isApplications)) return;
  Pending& pending = pending_[command.get()] = {command};
  if (const ShadowAccess& source = accesses.back(); isApplications(source)) {
    pending.sourceWatch = changes_.begin(source.ranges);
    pending.wasReadable = pending.sourceWatch.has_value();
  }
  const ShadowAccess& target = accesses.front();
  if (!isApplications(target)) return;
  const Range bounds = boundsOf(target.ranges);
  pending.isRead = true;
  pending.wasReadable &= !firstUnreadable(bounds);
  if (target.ranges.size() == 1) {
    for (const RangeKey& replaced : reads_.overlapping(bounds)) {
      pending.replacedRead = *reads_.find(replaced);
      reads_.erase(replaced);
    }
    pending.read = reads_.insert(bounds, command);
  }
  watchFirstByte(*command, bounds.begin);
}

void Transfers::watchFirstByte(const CommandTrace& read, size_t address) {
  // The processor has four, and a debugger may want some.
  constexpr size_t kMostAtOnce = 2;
  // Making one takes tens of microseconds. The period is a prime, so that each read in a loop gets its turn.
  constexpr uint64_t kFirstReads = 256;
  constexpr uint64_t kPeriod = 61;
  if (watched_.size() == kMostAtOnce) return;
  ++watchableReads_;
  if (watchableReads_ > kFirstReads && watchableReads_ % kPeriod != 0) return;
  if (auto watchpoint = Watchpoint::tryCreate(address)) watched_.push_back({&read, address, std::move(watchpoint)});
}

void Transfers::cancelWatchpoint(const CommandTrace& read) {
  std::erase_if(watched_, [&](const WatchedRead& watched) { return watched.command == &read; });
}

void Transfers::cancelWatchpoints(Range addresses) {
  std::erase_if(watched_, [&](const WatchedRead& watched) {
    return addresses.begin <= watched.address && watched.address < addresses.end;
  });
}

bool Transfers::wasUsedEarly(const CommandTrace& read) const {
  const auto found = std::ranges::find(watched_, &read, &WatchedRead::command);
  return found != watched_.end() && found->watchpoint->wasHit();
}

bool Transfers::needsGuard(const Operation& operation, const Accesses& accesses) {
  if (!operation.as<Copy>() || std::ranges::none_of(accesses, isApplications)) return false;
  // A buffer that uses a host pointer may be read into that very pointer.
  return !firstOverlap({addressBoundsOf(accesses.front())}, {addressBoundsOf(accesses.back())});
}

void Transfers::finish(const CommandTrace& command, const Accesses& accesses, bool isGuarded, Reports& reports) {
  if (const ShadowAccess& source = accesses.back(); isApplications(source) && source.ranges.size() == 1)
    checkNotBeingRead(source.ranges.front(), command, reports);
  const auto found = pending_.find(&command);
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  if (const TracePointer earlier = std::move(pending.replacedRead); earlier && !isOrdered(*earlier, command))
    reports.push_back(readsShareTarget(*earlier, command));
  // The application may use the memory of a transfer and then set the user event that holds it back.
  if (command.wasGated() && pending.sourceWatch) changes_.cancel(*pending.sourceWatch);
  if (command.wasGated() || !isGuarded) cancelWatchpoint(command);
  if (pending.isRead) pending.targetWatch = changes_.begin(accesses.front().ranges);
  // It has been freed since the copy.
  if (pending.isRead && !pending.targetWatch) reports.push_back(describeFault(command, accesses));
}

Report Transfers::describeFault(const CommandTrace& command, const Accesses& accesses) {
  const auto found = pending_.find(&command);
  const bool wasReadable = found != pending_.end() && found->second.wasReadable;
  remove(command);
  for (const ShadowAccess& side : accesses) {
    const std::optional<size_t> fault = isApplications(side) ? searchUnreadable(side.ranges) : std::nullopt;
    if (!fault) continue;
    // The report is the same whether the copy or the freeing came first.
    return wasReadable ? hostMemoryChanged(command, side.writes) : hostMemoryTooShort(command, side, *fault);
  }
  const ShadowAccess& target = accesses.front();
  if (!isApplications(target)) return hostMemoryChanged(command, /*isTarget=*/false);
  return hostMemoryNotWritable(command, boundsOf(target.ranges));
}

void Transfers::checkNotBeingRead(Range source, const CommandTrace& command, Reports& reports) {
  constexpr size_t kMostCompared = 64;
  for (const RangeKey& key : reads_.overlapping(source, kMostCompared)) {
    const TracePointer read = *reads_.find(key);
    if (read->position.enqueuedAt >= command.position.enqueuedAt || isOrdered(*read, command)) continue;
    reports.push_back(readTargetIsSource(*read, command.origin));
    remove(command);
    return remove(*read);
  }
}

void Transfers::checkCopiedAtOnce(Range addresses, Reports& reports) {
  for (const RangeKey& key : reads_.overlapping(addresses, /*most=*/1)) {
    const TracePointer read = *reads_.find(key);
    reports.push_back(readTargetIsSource(*read, {"CL_MEM_COPY_HOST_PTR", CallSite::capture()}));
    remove(*read);
  }
}

void Transfers::checkAndRemove(const CommandTrace& seen, Reports& reports) {
  const auto found = pending_.find(&seen);
  if (found == pending_.end()) return;
  const Pending& pending = found->second;
  if (pending.sourceWatch && changes_.end(*pending.sourceWatch)) {
    reports.push_back(hostMemoryChanged(seen, /*isTarget=*/false));
  } else if (pending.targetWatch && changes_.end(*pending.targetWatch)) {
    reports.push_back(hostMemoryChanged(seen, /*isTarget=*/true));
  } else if (wasUsedEarly(seen)) {
    reports.push_back(readUsedEarly(seen));
  }
  remove(seen);
}

void Transfers::remove(const CommandTrace& command) {
  const auto entry = pending_.extract(&command);
  if (!entry) return;
  const Pending& pending = entry.mapped();
  if (pending.sourceWatch) changes_.cancel(*pending.sourceWatch);
  if (pending.targetWatch) changes_.cancel(*pending.targetWatch);
  if (pending.read) reads_.erase(*pending.read);
  cancelWatchpoint(command);
}

void Transfers::checkNoneLeft(Reports& reports) {
  const CommandTrace* oldest = nullptr;
  for (const auto& [command, pending] : pending_) {
    if (pending.isRead && (!oldest || command->position.enqueuedAt < oldest->position.enqueuedAt)) oldest = command;
  }
  if (oldest) reports.push_back(readNeverAwaited(*oldest));
}

}  // namespace clarify::checker
