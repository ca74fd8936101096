#include "checker/host_checker.hpp"

#include <bit>
#include <unordered_map>

#include "checker/host_findings.hpp"
#include "checker/memory_effects.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace clarify::checker {
namespace {

bool isSeen(const TracePointer& command) { return command->seenAt != CommandTrace::kNever; }

/// Releasing a queue flushes it.
bool isFlushed(const TracePointer& command) {
  const std::shared_ptr<QueueTrace> queue = command->queue.lock();
  return !queue || queue->flushedAt > command->enqueuedAt || isSeen(command);
}

/// Keeps the latest of each queue, since a flush that covers it covers the others.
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

const Touch* hostSideOf(const Effects* effects, bool writes) {
  if (!effects || effects->kind != Effects::Kind::Transfer || effects->touches.size() != 2) return nullptr;
  const Touch& side = effects->touches[writes ? 0 : 1];
  const Touch& other = effects->touches[writes ? 1 : 0];
  return !side.allocation && other.allocation ? &side : nullptr;
}

}  // namespace

HostChecker* HostChecker::active() {
  static const Immortal<HostChecker> checker;
  return settings().checks ? &*checker : nullptr;
}

std::shared_ptr<QueueTrace> HostChecker::addQueue(bool isOutOfOrder) {
  const size_t count = isOutOfOrder ? 2 : 1;
  const auto remove = [this, count](QueueTrace* queue) {
    timelines_ -= count;
    delete queue;
  };
  timelines_ += count;
  return {new QueueTrace{.timeline = isOutOfOrder ? nullptr : std::make_shared<Timeline>()}, remove};
}

TracePointer HostChecker::addUserEvent(Origin origin) {
  const std::lock_guard lock(mutex_);
  return std::make_shared<CommandTrace>(CommandTrace{.origin = origin, .enqueuedAt = ++tick_});
}

void HostChecker::setUserEvent(CommandTrace& event) {
  const std::lock_guard lock(mutex_);
  event.releasedAt = ++tick_;
  event.isFinished = true;
}

TracePointer HostChecker::enqueue(const std::shared_ptr<QueueTrace>& queue, Enqueueing command,
                                  const Effects* effects) {
  const std::lock_guard lock(mutex_);
  auto trace = std::make_shared<CommandTrace>(
      CommandTrace{.origin = command.origin,
                   .kernel = effects ? effects->kernel : "",
                   .queue = queue,
                   .timeline = queue->timeline ? queue->timeline : std::make_shared<Timeline>(),
                   .enqueuedAt = ++tick_,
                   .releasedAt = tick_,
                   .dependencies = std::move(command.waitList)});
  if (queue->barrier) trace->dependencies.push_back(queue->barrier);
  if (command.waitsForAll) std::ranges::copy(std::exchange(queue->loose, {}), std::back_inserter(trace->dependencies));
  if (command.isBarrier || queue->timeline) {
    queue->barrier = trace;
  } else {
    if (std::has_single_bit(queue->loose.size())) std::erase_if(queue->loose, isSeen);
    queue->loose.push_back(trace);
  }
  trace->timeline->unseen.push_back(trace);
  for (const TracePointer& dependency : trace->dependencies) {
    addUnflushed(*trace, dependency);
    for (const TracePointer& earlier : dependency->unflushed) addUnflushed(*trace, earlier);
  }
  if (const Touch* source = hostSideOf(effects, false); source && !command.isBlocking)
    hostMemory_.watch(trace, *source);
  return trace;
}

void HostChecker::settle(CommandTrace& command) {
  command.follows[command.timeline] = command.enqueuedAt;
  for (const TracePointer& dependency : std::exchange(command.dependencies, {})) {
    command.releasedAt = std::max(command.releasedAt, dependency->releasedAt);
    if (dependency->seenAt < command.enqueuedAt) continue;
    for (const auto& [timeline, tick] : dependency->follows) {
      uint64_t& latest = command.follows[timeline];
      latest = std::max(latest, tick);
    }
  }
  command.isFinished = true;
}

Reports HostChecker::finish(const TracePointer& command, Effects* effects) {
  std::unique_lock memoryLock(allocationsMutex(), std::defer_lock);
  if (effects) memoryLock.lock();
  const std::lock_guard lock(mutex_);
  settle(*command);
  // The host may fill the source and then set a user event.
  if (command->releasedAt > command->enqueuedAt) hostMemory_.excuse(*command);
  if (!effects) return {};
  for (const Touch& touch : effects->touches) {
    if (touch.writes) hostMemory_.excuse(touch);
  }
  const std::shared_ptr<QueueTrace> queue = command->queue.lock();
  // A flush since then is most likely the call itself, which blocks.
  if (const Touch* target = hostSideOf(effects, true); target && queue && queue->flushedAt < command->enqueuedAt)
    hostMemory_.watch(command, *target);
  return applyEffects(command, *effects);
}

void HostChecker::flush(QueueTrace& queue) {
  const std::lock_guard lock(mutex_);
  queue.flushedAt = ++tick_;
}

Reports HostChecker::findUnflushed(const CommandTrace& awaited) {
  const std::lock_guard lock(mutex_);
  Reports reports;
  for (const TracePointer& other : awaited.unflushed) {
    if (!isFlushed(other)) reports.push_back(unflushedQueue(awaited, *other));
  }
  return reports;
}

Reports HostChecker::findUserEventBefore(const CommandTrace& awaited) {
  const std::lock_guard lock(mutex_);
  std::unordered_map<const CommandTrace*, const CommandTrace*> waiter = {{&awaited, nullptr}};
  for (std::deque<const CommandTrace*> open = {&awaited}; !open.empty(); open.pop_front()) {
    const CommandTrace* next = open.front();
    if (next->isFinished) continue;
    if (!next->timeline) {
      std::vector<const CommandTrace*> chain;
      for (; next; next = waiter.at(next)) chain.push_back(next);
      std::ranges::reverse(chain);
      return {stuckOnUserEvent(chain)};
    }
    for (const TracePointer& dependency : next->dependencies) {
      if (waiter.emplace(dependency.get(), next).second) open.push_back(dependency.get());
    }
  }
  return {};
}

std::vector<TracePointer> HostChecker::lastOf(const QueueTrace& queue) {
  const std::lock_guard lock(mutex_);
  std::vector<TracePointer> last = queue.loose;
  if (queue.barrier) last.push_back(queue.barrier);
  return last;
}

Reports HostChecker::see(const CommandTrace& command) {
  const std::lock_guard lock(mutex_);
  if (command.seenAt != CommandTrace::kNever) return {};
  ++tick_;
  for (const auto& [timeline, latest] : command.follows) {
    for (auto& unseen = timeline->unseen; !unseen.empty() && unseen.front()->enqueuedAt <= latest; unseen.pop_front()) {
      unseen.front()->seenAt = tick_;
      unseen.front()->unflushed.clear();
    }
  }
  return hostMemory_.judgeSeen();
}

}  // namespace clarify::checker
