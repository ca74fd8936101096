#include "observers/checker/host_checker.hpp"

#include "observers/checker/command_order.hpp"
#include "observers/checker/exposed_memory.hpp"
#include "observers/checker/host_findings.hpp"
#include "observers/checker/memory_hazards.hpp"
#include "observers/checker/transfers.hpp"
#include "observers/checker/unwritten_bytes.hpp"
#include "observers/checker/wait_hazards.hpp"
#include "report/publish.hpp"
#include "runtime/event.hpp"

namespace clarify::checker {
namespace {

constexpr Range kAllAddresses{0, SIZE_MAX};

/// What is kept of a command until it finishes.
struct UnfinishedCommand {
  enum class Stage : uint8_t { Enqueued, Started, Doomed, Guarded, Faulted };

  TracePointer trace;
  Accesses accesses;
  Stage stage = Stage::Enqueued;
};

using Stage = UnfinishedCommand::Stage;

void giveShadow(Storage& storage, bool isWritten, Exposure exposure) {
  storage.shadow = std::make_shared<Shadow>(storage.data, storage.size, isWritten);
  storage.shadow->history = std::make_shared<MemoryHistory>();
  storage.shadow->history->exposure = exposure;
}

Exposure exposureOf(const Allocation& allocation) {
  if (allocation.facts.kind == AllocationKind::Device) return Exposure::DeviceUsm;
  const bool isCoarse = !allocation.facts.isUsm() && !(allocation.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
  return isCoarse ? Exposure::CoarseSvm : Exposure::FreeSvm;
}

Reports findingsOf(const FinishedCommand& command) {
  if (!command.record) return {};
  Reports findings = command.record->findings;
  for (Report& finding : findings) finding = asFindingOf(command.operation.origin, std::move(finding));
  return findings;
}

bool usesShadows(const FinishedCommand& command) {
  return command.status == CL_COMPLETE && (command.operation.as<Launch>() || !command.operation.accesses.empty());
}

}  // namespace

struct HostChecker::State {
  void markSeen(const CommandTrace& command, Reports& reports) {
    CommandOrder::Traces seen;
    order.markSeen(command, seen);
    for (const TracePointer& each : seen) transfers.checkAndRemove(*each, reports);
  }

  /// This is done both before and after a command, so that no hash is taken or compared while the bytes change.
  void stopWatchingWrites(const Operation& operation, std::span<const ShadowAccess> accesses) {
    if (operation.type == CL_COMMAND_NATIVE_KERNEL) {
      changes.cancelAll();
      exposed.forgetDigests();
      transfers.cancelWatchpoints(kAllAddresses);
    }
    for (const ShadowAccess& access : accesses) {
      if (access.writes) changes.cancelOverlapping(addressBoundsOf(access));
    }
  }

  void checkFinished(const UnfinishedCommand& command, const FinishedCommand& finished, Reports& reports) {
    const Operation& operation = finished.operation;
    const TracePointer& trace = command.trace;
    stopWatchingWrites(operation, command.accesses);
    if (finished.record) stopWatchingWrites(operation, finished.record->accesses);
    if (command.stage == Stage::Faulted) {
      reports.push_back(transfers.describeFault(*trace, command.accesses));
    } else if (finished.status != CL_COMPLETE || command.stage == Stage::Doomed) {
      transfers.remove(*trace);
    } else if (operation.as<Copy>()) {
      transfers.finish(*trace, command.accesses, command.stage == Stage::Guarded, reports);
    }
    if (usesShadows(finished)) {
      checkAndRecordUses(trace, operation, exactAccessesOf(finished, command.accesses),
                         mapsFreshBytes(operation, command.accesses), changes, reports);
    }
    if (command.stage != Stage::Enqueued) exposed.finish(*trace, finished, command.accesses, reports);
  }

  SvmAllocations allocations;
  UnwrittenUsm unwrittenUsm;
  FreshReads freshReads;
  // The rest is used only with Check::Host.
  CommandOrder order;
  std::unordered_map<QueueId, size_t> sequencesOfQueue;
  std::unordered_map<EventId, UnfinishedCommand> unfinished;
  std::unordered_map<const HostWait*, CommandOrder::Traces> waits;
  ChangeWatch changes;
  Transfers transfers{changes};
  ExposedMemory exposed;
};

HostChecker::HostChecker(CheckSet checks)
    : checksHost_(checks.has(Check::Host)),
      checksUninitialised_(checks.has(Check::Uninitialised)),
      state_(std::make_unique<State>()) {}

HostChecker::~HostChecker() = default;

Reports HostChecker::hostDataOffered(const HostData& data) {
  if (!checksHost_) return {};
  if (const std::optional<size_t> fault = firstUnreadable(data.addresses)) hostDataTooShort(data, *fault).raise();
  const std::lock_guard lock(mutex_);
  Reports reports;
  if (data.flags & CL_MEM_COPY_HOST_PTR) state_->transfers.checkCopiedAtOnce(data.addresses, reports);
  return reports;
}

void HostChecker::storageCreated(Storage& storage, const std::optional<HostData>& data) {
  const bool usesArray = data && (data->flags & CL_MEM_USE_HOST_PTR);
  giveShadow(storage, /*isWritten=*/data.has_value(), usesArray ? Exposure::HostArray : Exposure::None);
  if (!usesArray) return;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Storage> allocation = state_->allocations.find(data->addresses);
  if (!allocation) {
    if (checksHost_) state_->exposed.addArray(storage, data->flags, data->addresses.size());
    return;
  }
  // The same bytes now have two shadows, and neither sees what is mapped and written through the other.
  MemoryHistory& history = *allocation->shadow->history;
  history.exposure = Exposure::FreeSvm;
  if (history.exposed) history.exposed->isCompared = false;
  lock.unlock();
  const std::lock_guard shadowLock(shadowMutex());
  markWritten(*allocation->shadow, {{0, allocation->size}});
}

void HostChecker::storageDestroyed(const Storage& storage) {
  const std::lock_guard lock(mutex_);
  std::ranges::for_each(state_->freshReads.release(storage.shadow.get()), publish);
  if (!checksHost_) return;
  state_->exposed.removeArray(storage);
  // A mapping of it may have been the application's side of a transfer.
  state_->changes.cancelOverlapping(addressesOf(*storage.shadow));
  state_->transfers.cancelWatchpoints(addressesOf(*storage.shadow));
}

void HostChecker::destructionAnnounced(const Storage& storage) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  CommandOrder::Traces seen;
  for (const Use& use : storage.shadow->history->recentUses) state_->order.markSeen(*use.command, seen);
  for (const TracePointer& command : seen) state_->transfers.remove(*command);
}

void HostChecker::allocated(const std::shared_ptr<Allocation>& allocation) {
  const Exposure exposure = exposureOf(*allocation);
  giveShadow(*allocation, /*isWritten=*/exposure == Exposure::FreeSvm, exposure);
  allocation->shadow->history->allowsConcurrentUse =
      !allocation->facts.isUsm() && (allocation->flags & CL_MEM_SVM_ATOMICS) != 0;
  const std::lock_guard lock(mutex_);
  state_->allocations.add(allocation);
  state_->unwrittenUsm.add(allocation->shadow);
  if (checksHost_) state_->exposed.addAllocation(*allocation);
}

Reports HostChecker::freed(const Allocation& allocation, const Origin& call, bool hasWaited) {
  const std::lock_guard lock(mutex_);
  state_->allocations.remove(allocation);
  state_->unwrittenUsm.remove(allocation.shadow);
  Reports reports;
  if (!checksHost_) return reports;
  state_->changes.cancelOverlapping(addressesOf(*allocation.shadow));
  MemoryHistory& history = *allocation.shadow->history;
  if (hasWaited) {
    for (const Use& use : history.recentUses) state_->markSeen(*use.command, reports);
    for (const auto& [command, parameter] : std::exchange(history.exposed->svmUsers, {}))
      state_->markSeen(*command, reports);
  }
  ExposedMemory::checkFree(allocation, call, reports);
  return reports;
}

void HostChecker::queueCreated(QueueId queue, bool isOutOfOrder) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  state_->order.addQueue(queue, isOutOfOrder);
  sequences_ += state_->sequencesOfQueue[queue] = isOutOfOrder ? 2 : 1;
}

void HostChecker::queueFlushed(QueueId queue) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  state_->order.flush(queue);
}

void HostChecker::queueDestroyed(QueueId queue) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  state_->order.removeQueue(queue);
  if (const auto entry = state_->sequencesOfQueue.extract(queue)) sequences_ -= entry.mapped();
}

Reports HostChecker::commandEnqueued(const EnqueuedCommand& command) {
  if (!checksHost_) return {};
  const Operation& operation = command.operation;
  const std::lock_guard lock(mutex_);
  UnfinishedCommand& kept = state_->unfinished[command.id] = {state_->order.addCommand(command),
                                                              possibleAccessesOf(operation, state_->allocations)};
  const auto* launch = operation.as<Launch>();
  ExposedMemory::noteEnqueued(kept.trace, operation, kept.accesses);
  state_->transfers.add(kept.trace, operation, kept.accesses);
  if (launch && launch->contested) return {kernelSharedByThreads(*kept.trace, launch->kernel, *launch->contested)};
  return {};
}

Reports HostChecker::commandStarted(EventId id, const Operation& operation) {
  if (!checksHost_) return {};
  Reports reports;
  ExposedMemory::Shadows written;
  {
    const std::lock_guard lock(mutex_);
    UnfinishedCommand& command = state_->unfinished.at(id);
    // Like a callback, the application's function may rely on the commands before it.
    if (operation.as<HostTask>()) state_->markSeen(*command.trace, reports);
    state_->stopWatchingWrites(operation, command.accesses);
    for (const ShadowAccess& access : command.accesses) {
      // Only a guarded copy keeps this thread's own accesses from looking like the application's.
      if (access.shadow || !access.writes || !operation.as<Copy>())
        state_->transfers.cancelWatchpoints(addressBoundsOf(access));
    }
    const bool isSafe = state_->exposed.start(*command.trace, operation, command.accesses, written, reports);
    command.stage = isSafe ? Stage::Started : Stage::Doomed;
  }
  if (written.empty()) return reports;
  const std::lock_guard shadowLock(shadowMutex());
  for (const std::shared_ptr<Shadow>& shadow : written) markWritten(*shadow, {{0, shadow->size}});
  return reports;
}

bool HostChecker::takeOver(EventId id, const Operation& operation) {
  if (!checksHost_) return false;
  std::unique_lock lock(mutex_);
  // Until it finishes, only the thread that runs a command uses this record.
  UnfinishedCommand& command = state_->unfinished.at(id);
  lock.unlock();
  if (command.stage == Stage::Doomed) return true;
  if (const auto* copy = operation.as<Copy>(); copy && (copy->to.needsDriver() || copy->from.needsDriver()))
    return false;
  const Accesses& sides = command.accesses;
  if (Transfers::needsGuard(operation, sides)) {
    command.stage =
        copyGuarded(addressesOf(sides.front()), addressesOf(sides.back())) ? Stage::Guarded : Stage::Faulted;
  } else if (operation.as<Fill>() && !sides.front().shadow && firstUnreadable(boundsOf(sides.front().ranges))) {
    command.stage = Stage::Faulted;
  }
  return command.stage != Stage::Started;
}

Reports HostChecker::commandFinished(const FinishedCommand& command) {
  Reports reports = findingsOf(command);
  std::unique_lock shadowLock(shadowMutex(), std::defer_lock);
  if (usesShadows(command)) shadowLock.lock();
  const std::lock_guard lock(mutex_);
  UnfinishedCommand kept;
  if (checksHost_) {
    kept = std::move(state_->unfinished.extract(command.id).mapped());
    if (const TracePointer forgotten = state_->order.finish(kept.trace)) state_->transfers.remove(*forgotten);
    state_->checkFinished(kept, command, reports);
  } else {
    kept.accesses = possibleAccessesOf(command.operation, state_->allocations);
  }
  if (!usesShadows(command)) return reports;
  if (checksUninitialised_) {
    releaseHeldFindings(command, kept.accesses, reports);
    if (command.record) holdFindingsOnScratchSvm(*command.record, reports);
    Reports readBack;
    checkReadBack(command.operation, kept.accesses, readBack);
    state_->freshReads.sift(command.operation, kept.accesses, readBack);
    std::ranges::move(readBack, std::back_inserter(reports));
  }
  recordWrites(command, kept.accesses);
  state_->unwrittenUsm.noteFinished(command, kept.accesses);
  return reports;
}

void HostChecker::userEventCreated(EventId event, const Origin& origin) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  state_->order.addUserEvent(event, origin);
}

void HostChecker::userEventSet(EventId event) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  state_->order.setUserEvent(event, eventOfRunningCallback());
}

void HostChecker::eventDestroyed(EventId event) {
  if (!checksHost_) return;
  const std::lock_guard lock(mutex_);
  state_->order.removeEvent(event);
}

Reports HostChecker::waitBegan(const HostWait& wait) {
  if (!checksHost_) return {};
  const std::lock_guard lock(mutex_);
  // Other threads may enqueue more meanwhile, and the wait says nothing about those commands.
  return checkStartOfWait(wait, state_->waits[&wait] = state_->order.awaitedBy(wait));
}

Reports HostChecker::waitIsLong(const HostWait& wait) {
  if (!checksHost_) return {};
  const std::lock_guard lock(mutex_);
  return checkLongWait(state_->waits.at(&wait));
}

Reports HostChecker::waitEnded(const HostWait& wait) {
  if (!checksHost_) return {};
  const std::lock_guard lock(mutex_);
  const CommandOrder::Traces awaited = std::move(state_->waits.extract(&wait).mapped());
  Reports reports = checkEndOfWait(awaited);
  for (const TracePointer& command : awaited) state_->markSeen(*command, reports);
  return reports;
}

Reports HostChecker::completionSeen(EventId event) {
  if (!checksHost_) return {};
  const std::lock_guard lock(mutex_);
  const CommandTrace& command = *state_->order.traceOf(event);
  // A program that polls until a command is complete no longer needs to flush it.
  if (const auto queue = command.queue.lock(); queue && eventOfRunningCallback() != event)
    queue->flushedAt = std::max(queue->flushedAt, command.position.enqueuedAt + 1);
  Reports reports;
  state_->markSeen(command, reports);
  return reports;
}

Reports HostChecker::processEnding() {
  const std::lock_guard lock(mutex_);
  Reports reports = state_->freshReads.release();
  state_->transfers.checkNoneLeft(reports);
  return reports;
}

}  // namespace clarify::checker
