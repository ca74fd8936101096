#include "observers/checker/host_checker.hpp"

#include <bit>

#include "observers/checker/host_findings.hpp"
#include "observers/checker/memory_hazards.hpp"

namespace clarify::checker {
namespace {

bool isSeen(const TracePointer& command) { return command->seenAt != CommandTrace::kNever; }

/// Releasing a queue flushes it.
bool isFlushed(const TracePointer& command) {
  const std::shared_ptr<QueueTrace> queue = command->queue.lock();
  return !queue || queue->flushedAt > command->enqueuedAt || isSeen(command);
}

/// Keeps only the latest command of each queue, since a flush that covers it covers the earlier ones.
void addUnflushed(CommandTrace& command, const TracePointer& other) {
  const std::shared_ptr<QueueTrace> queue = other->queue.lock();
  if (isFlushed(other) || queue == command.queue.lock()) return;
  const auto known =
      std::ranges::find(command.unflushed, queue, [](const TracePointer& entry) { return entry->queue.lock(); });
  if (known == command.unflushed.end()) {
    command.unflushed.push_back(other);
  } else if ((*known)->enqueuedAt < other->enqueuedAt) {
    *known = other;
  }
}

size_t sequencesIn(const QueueTrace& queue) { return queue.sequence ? 1 : 2; }

/// Adds the dependencies that follow from the queue's order, as Queue does.
void orderInQueue(const TracePointer& trace, const Operation& operation, QueueTrace& queue) {
  const bool waitsForAll = trace->dependencies.empty() && operation.isMarkerOrBarrier();
  if (queue.barrier) trace->dependencies.push_back(queue.barrier);
  if (waitsForAll) std::ranges::copy(std::exchange(queue.unordered, {}), std::back_inserter(trace->dependencies));
  if (operation.isBarrier() || queue.sequence) {
    queue.barrier = trace;
  } else {
    if (std::has_single_bit(queue.unordered.size())) std::erase_if(queue.unordered, isSeen);
    queue.unordered.push_back(trace);
  }
}

void computeClock(CommandTrace& command) {
  command.clock[command.sequence] = command.enqueuedAt;
  for (const TracePointer& dependency : std::exchange(command.dependencies, {})) {
    command.releasedAt = std::max(command.releasedAt, dependency->releasedAt);
    if (dependency->seenAt < command.enqueuedAt) continue;
    for (const auto& [sequence, tick] : dependency->clock) {
      uint64_t& latest = command.clock[sequence];
      latest = std::max(latest, tick);
    }
  }
}

/// The application's side of a copy into a memory object, or out of one if `isTarget`. Null for anything else.
const MemoryAccess* hostSideOf(const Operation& operation, bool isTarget) {
  if (!operation.as<Copy>()) return nullptr;
  const MemoryAccess& side = operation.accesses[isTarget ? 0 : 1];
  const MemoryAccess& other = operation.accesses[isTarget ? 1 : 0];
  return !side.storage && other.storage ? &side : nullptr;
}

/// The commands from `awaited` to the nearest user event that holds it up. Empty if there is none.
std::vector<const CommandTrace*> pathToUserEvent(const CommandTrace& awaited) {
  std::unordered_map<const CommandTrace*, const CommandTrace*> waiter = {{&awaited, nullptr}};
  for (std::deque<const CommandTrace*> open = {&awaited}; !open.empty(); open.pop_front()) {
    const CommandTrace* next = open.front();
    if (next->isFinished) continue;
    if (!next->sequence) {
      std::vector<const CommandTrace*> path;
      for (; next; next = waiter.at(next)) path.push_back(next);
      std::ranges::reverse(path);
      return path;
    }
    for (const TracePointer& dependency : next->dependencies) {
      if (waiter.emplace(dependency.get(), next).second) open.push_back(dependency.get());
    }
  }
  return {};
}

}  // namespace

/// An unseen command and its sequence own each other. The links between commands are cut first, so that freeing a long
/// chain of them does not recurse.
HostChecker::~HostChecker() {
  for (const std::shared_ptr<Sequence>& sequence : withUnseen_) {
    for (const TracePointer& command : sequence->unseen) {
      command->dependencies.clear();
      command->unflushed.clear();
    }
  }
  for (const std::shared_ptr<Sequence>& sequence : withUnseen_) sequence->unseen.clear();
}

void HostChecker::storageCreated(Storage& storage, bool hasContents) {
  // Writes to an image are not followed pixel by pixel, and the host's writes to SVM cannot be seen.
  const bool isWritten = hasContents || storage.kind != Storage::Kind::Buffer;
  storage.shadow = std::make_shared<Shadow>(storage.data, storage.size, isWritten);
  storage.shadow->history = std::make_shared<MemoryHistory>();
}

void HostChecker::queueCreated(QueueId queue, bool isOutOfOrder) {
  const auto trace = std::make_shared<QueueTrace>();
  if (!isOutOfOrder) trace->sequence = std::make_shared<Sequence>();
  const std::lock_guard lock(mutex_);
  queues_.emplace(queue, trace);
  sequences_ += sequencesIn(*trace);
}

void HostChecker::queueFlushed(QueueId queue) {
  const std::lock_guard lock(mutex_);
  queues_.at(queue)->flushedAt = ++tick_;
}

void HostChecker::queueDestroyed(QueueId queue) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = queues_.extract(queue)) sequences_ -= sequencesIn(*entry.mapped());
}

Reports HostChecker::commandEnqueued(const EnqueuedCommand& command) {
  const Operation& operation = command.operation;
  const auto* launch = operation.as<Launch>();
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<QueueTrace>& queue = queues_.at(command.queue);
  const auto trace = std::make_shared<CommandTrace>(
      CommandTrace{.origin = operation.origin,
                   .kernel = launch ? launch->kernel.name : "",
                   .queue = queue,
                   .sequence = queue->sequence ? queue->sequence : std::make_shared<Sequence>(),
                   .enqueuedAt = ++tick_,
                   .releasedAt = tick_});
  events_.emplace(command.id, trace);
  for (const EventId awaited : command.waitList) trace->dependencies.push_back(events_.at(awaited));
  orderInQueue(trace, operation, *queue);
  if (trace->sequence->unseen.empty()) withUnseen_.insert(trace->sequence);
  trace->sequence->unseen.push_back(trace);
  for (const TracePointer& dependency : trace->dependencies) {
    addUnflushed(*trace, dependency);
    for (const TracePointer& earlier : dependency->unflushed) addUnflushed(*trace, earlier);
  }
  if (command.isBlocking) {
    queue->flushedAt = ++tick_;
  } else if (const MemoryAccess* source = hostSideOf(operation, /*isTarget=*/false)) {
    hostMemory_.watch(trace, *source);
  }
  return {};
}

Reports HostChecker::commandFinished(const FinishedCommand& command) {
  const bool hasRun = command.status == CL_COMPLETE;
  std::unique_lock shadowLock(shadowMutex(), std::defer_lock);
  if (hasRun && (command.record || !command.operation.accesses.empty())) shadowLock.lock();
  const std::lock_guard lock(mutex_);
  const TracePointer trace = events_.at(command.id);
  computeClock(*trace);
  trace->isFinished = true;
  // The application may fill the source of a transfer and then set the user event that holds it back.
  if (trace->releasedAt > trace->enqueuedAt) hostMemory_.forget(*trace);
  if (!hasRun) return {};
  const std::vector<ShadowAccess> accesses = exactAccessesOf(command);
  updateHostMemory(trace, command.operation, accesses);
  return checkAndRecord(trace, command, accesses);
}

void HostChecker::updateHostMemory(const TracePointer& trace, const Operation& operation,
                                   std::span<const ShadowAccess> accesses) {
  for (const ShadowAccess& access : accesses) {
    if (access.writes) hostMemory_.forgetOverlapping(access);
  }
  const std::shared_ptr<QueueTrace> queue = trace->queue.lock();
  const MemoryAccess* target = hostSideOf(operation, /*isTarget=*/true);
  // A flush since it was enqueued is most likely that of the call itself, which blocks.
  if (target && queue && queue->flushedAt < trace->enqueuedAt) hostMemory_.watch(trace, *target);
}

void HostChecker::userEventCreated(EventId event, const Origin& origin) {
  const std::lock_guard lock(mutex_);
  events_.emplace(event, std::make_shared<CommandTrace>(CommandTrace{.origin = origin, .enqueuedAt = ++tick_}));
}

void HostChecker::userEventSet(EventId event) {
  const std::lock_guard lock(mutex_);
  CommandTrace& trace = *events_.at(event);
  trace.releasedAt = ++tick_;
  trace.isFinished = true;
}

void HostChecker::eventDestroyed(EventId event) {
  const std::lock_guard lock(mutex_);
  events_.erase(event);
}

std::vector<TracePointer> HostChecker::commandsAwaitedBy(const HostWait& wait) const {
  if (const auto* event = std::get_if<EventId>(&wait)) return {events_.at(*event)};
  const QueueTrace& queue = *queues_.at(std::get<QueueId>(wait));
  std::vector<TracePointer> last = queue.unordered;
  if (queue.barrier) last.push_back(queue.barrier);
  return last;
}

Reports HostChecker::waitBegan(const HostWait& wait) {
  const std::lock_guard lock(mutex_);
  Reports reports;
  // Other threads may enqueue more meanwhile, and the wait says nothing about those commands.
  for (const TracePointer& awaited : waits_[&wait] = commandsAwaitedBy(wait)) {
    for (const TracePointer& other : awaited->unflushed) {
      if (!isFlushed(other)) reports.push_back(unflushedQueue(*awaited, *other));
    }
  }
  return reports;
}

Reports HostChecker::waitIsLong(const HostWait& wait) {
  const std::lock_guard lock(mutex_);
  for (const TracePointer& awaited : waits_.at(&wait)) {
    if (const auto path = pathToUserEvent(*awaited); !path.empty()) return {stuckOnUserEvent(path)};
  }
  return {};
}

Reports HostChecker::waitEnded(const HostWait& wait) {
  const std::lock_guard lock(mutex_);
  const uint64_t before = tick_;
  for (const TracePointer& awaited : waits_.at(&wait)) markSeen(*awaited);
  waits_.erase(&wait);
  return tick_ == before ? Reports() : hostMemory_.checkSeen();
}

Reports HostChecker::completionSeen(EventId event) {
  const std::lock_guard lock(mutex_);
  const TracePointer& trace = events_.at(event);
  if (isSeen(trace)) return {};
  markSeen(*trace);
  return hostMemory_.checkSeen();
}

void HostChecker::markSeen(const CommandTrace& command) {
  if (command.seenAt != CommandTrace::kNever) return;
  ++tick_;
  for (const auto& [sequence, latest] : command.clock) {
    for (auto& unseen = sequence->unseen; !unseen.empty() && unseen.front()->enqueuedAt <= latest; unseen.pop_front()) {
      unseen.front()->seenAt = tick_;
      unseen.front()->unflushed.clear();
    }
    if (sequence->unseen.empty()) withUnseen_.erase(sequence);
  }
}

}  // namespace clarify::checker
