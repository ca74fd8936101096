#include "observers/checker/command_order.hpp"

#include <utility>

namespace clarify::checker {
namespace {

/// Keeps only the latest command of each queue, since a flush that covers it covers the earlier ones.
void addUnflushed(CommandTrace& command, const TracePointer& other) {
  constexpr size_t kMostQueues = 8;
  if (other->isSeen() || other->isFlushed()) return;
  const std::shared_ptr<QueueTrace> queue = other->queue.lock();
  if (queue == command.queue.lock()) return;
  const auto known =
      std::ranges::find(command.unflushed, queue, [](const TracePointer& entry) { return entry->queue.lock(); });
  if (known == command.unflushed.end()) {
    if (command.unflushed.size() < kMostQueues) command.unflushed.push_back(other);
  } else if ((*known)->position.enqueuedAt < other->position.enqueuedAt) {
    *known = other;
  }
}

void pruneUnordered(QueueTrace& queue) {
  std::erase_if(queue.unordered, std::mem_fn(&CommandTrace::isSeen));
  queue.unorderedAfterPruning = queue.unordered.size();
}

/// Adds the dependencies that follow from the queue's order, as Queue does.
void orderInQueue(const TracePointer& trace, const Operation& operation, QueueTrace& queue) {
  const bool waitsForAll = trace->dependencies.empty() && operation.isMarkerOrBarrier();
  if (queue.barrier) trace->dependencies.push_back(queue.barrier);
  if (waitsForAll) {
    std::ranges::copy(std::exchange(queue.unordered, {}), std::back_inserter(trace->dependencies));
    queue.unorderedAfterPruning = 0;
  }
  if (operation.isBarrier() || queue.sequence) {
    queue.barrier = trace;
  } else {
    if (queue.unordered.size() > 2 * queue.unorderedAfterPruning) pruneUnordered(queue);
    queue.unordered.push_back(trace);
  }
}

bool addsToClock(const CommandTrace& dependency) { return !dependency.isSeen() && !dependency.isUserEvent(); }

std::shared_ptr<const Clock> clockOf(const CommandTrace& command) {
  const CommandTrace* previous = nullptr;
  bool joinsOthers = false;
  for (const TracePointer& dependency : command.dependencies) {
    if (!addsToClock(*dependency)) continue;
    if (dependency->position.sequence != command.position.sequence) {
      joinsOthers = true;
    } else if (!previous || previous->position.enqueuedAt < dependency->position.enqueuedAt) {
      previous = dependency.get();
    }
  }
  // Most commands only continue their sequence, and share its clock.
  if (!joinsOthers) return previous ? previous->clock : nullptr;
  std::vector<Position> positions;
  uint64_t horizon = 0;
  for (const TracePointer& dependency : command.dependencies) {
    if (!addsToClock(*dependency)) continue;
    positions.push_back(dependency->position);
    if (!dependency->clock) continue;
    std::ranges::copy(dependency->clock->latest(), std::back_inserter(positions));
    horizon = std::max(horizon, dependency->clock->horizon());
  }
  return std::make_shared<const Clock>(std::move(positions), horizon);
}

}  // namespace

/// The links between commands are cut first, so that freeing a long chain of them does not recurse.
CommandOrder::~CommandOrder() {
  for (const auto& [id, trace] : events_) {
    trace->dependencies.clear();
    trace->unflushed.clear();
  }
  for (const auto& [age, trace] : byAge_) trace->unflushed.clear();
}

void CommandOrder::addQueue(QueueId queue, bool isOutOfOrder) {
  const auto trace = std::make_shared<QueueTrace>();
  if (!isOutOfOrder) trace->sequence = ++sequences_;
  queues_.emplace(queue, trace);
}

void CommandOrder::flush(QueueId queue) { queues_.at(queue)->flushedAt = ++tick_; }

/// A chain of commands in an out-of-order queue becomes one sequence, so clocks stay small.
uint64_t CommandOrder::sequenceFor(const CommandTrace& command, const QueueTrace& queue) {
  if (queue.sequence) return *queue.sequence;
  for (const TracePointer& dependency : command.dependencies) {
    if (std::exchange(dependency->endsOpenSequence, false)) return dependency->position.sequence;
  }
  return ++sequences_;
}

const TracePointer& CommandOrder::addCommand(const EnqueuedCommand& command) {
  const Operation& operation = command.operation;
  const std::shared_ptr<QueueTrace>& queue = queues_.at(command.queue);
  const auto trace = std::make_shared<CommandTrace>();
  trace->origin = operation.origin;
  if (const auto* launch = operation.as<Launch>()) trace->kernel = launch->kernel.name;
  trace->queue = queue;
  trace->isBlocking = command.isBlocking;
  for (const EventId awaited : command.waitList) trace->dependencies.push_back(events_.at(awaited));
  orderInQueue(trace, operation, *queue);
  trace->releasedAt = ++tick_;
  trace->position = {sequenceFor(*trace, *queue), tick_};
  trace->endsOpenSequence = !queue->sequence;
  trace->clock = clockOf(*trace);
  for (const TracePointer& dependency : trace->dependencies) {
    addUnflushed(*trace, dependency);
    for (const TracePointer& earlier : dependency->unflushed) addUnflushed(*trace, earlier);
  }
  if (command.isBlocking) queue->flushedAt = ++tick_;
  return events_[command.id] = trace;
}

TracePointer CommandOrder::finish(const TracePointer& command) {
  for (const TracePointer& dependency : std::exchange(command->dependencies, {})) {
    command->releasedAt = std::max(command->releasedAt, dependency->releasedAt);
    const std::shared_ptr<const CommandName>& caller = dependency->unflushedCaller;
    if (caller && !caller->isFlushed()) command->unflushedCaller = caller;
  }
  command->isFinished = true;
  TracePointer forgotten = byAge_.size() < kMostUnseen ? nullptr : retire(byAge_.begin()->second, /*seenAt=*/0);
  bySequence_.emplace(Key{command->position.sequence, command->position.enqueuedAt}, command);
  byAge_.emplace(command->position.enqueuedAt, command);
  return forgotten;
}

void CommandOrder::addUserEvent(EventId event, const Origin& origin) {
  const auto trace = std::make_shared<CommandTrace>();
  trace->origin = origin;
  trace->position.enqueuedAt = ++tick_;
  events_.emplace(event, trace);
}

void CommandOrder::setUserEvent(EventId event, std::optional<EventId> caller) {
  CommandTrace& trace = *events_.at(event);
  trace.releasedAt = ++tick_;
  trace.isFinished = true;
  const auto found = caller ? events_.find(*caller) : events_.end();
  if (found == events_.end()) return;
  const CommandName& name = *found->second;
  trace.unflushedCaller = name.isFlushed() ? found->second->unflushedCaller : std::make_shared<const CommandName>(name);
}

CommandOrder::Traces CommandOrder::awaitedBy(const HostWait& wait) {
  if (const auto* event = std::get_if<EventId>(&wait)) return {events_.at(*event)};
  QueueTrace& queue = *queues_.at(std::get<QueueId>(wait));
  pruneUnordered(queue);
  Traces last = queue.unordered;
  if (queue.barrier) last.push_back(queue.barrier);
  return last;
}

TracePointer CommandOrder::retire(TracePointer command, uint64_t seenAt) {
  command->seenAt = seenAt;
  command->clock.reset();
  command->unflushed.clear();
  bySequence_.erase({command->position.sequence, command->position.enqueuedAt});
  byAge_.erase(command->position.enqueuedAt);
  return command;
}

void CommandOrder::markSeen(const CommandTrace& command, Traces& newlySeen) {
  if (command.isSeen() || command.isUserEvent()) return;
  ++tick_;
  const std::shared_ptr<const Clock> clock = command.clock;
  const auto markUpTo = [&](Position last) {
    const auto end = bySequence_.upper_bound({last.sequence, last.enqueuedAt});
    for (auto entry = bySequence_.lower_bound({last.sequence, 0}); entry != end;)
      newlySeen.push_back(retire(entry++->second, tick_));
  };
  markUpTo(command.position);
  if (!clock) return;
  std::ranges::for_each(clock->latest(), markUpTo);
  while (!byAge_.empty() && byAge_.begin()->first <= clock->horizon())
    newlySeen.push_back(retire(byAge_.begin()->second, tick_));
}

}  // namespace clarify::checker
