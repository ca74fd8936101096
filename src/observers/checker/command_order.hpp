#pragma once

#include <map>
#include <unordered_map>

#include "observers/checker/command_trace.hpp"

namespace clarify::checker {

/// Follows the order that the program asks for among its commands, and which of them it has seen complete. Each command
/// costs a bounded amount of time and memory.
class CommandOrder {
 public:
  using Traces = std::vector<TracePointer>;

  /// Beyond this many finished commands that were never seen, the oldest count as ordered before everything.
  static constexpr size_t kMostUnseen = 16384;

  CommandOrder() = default;
  CommandOrder(const CommandOrder&) = delete;
  CommandOrder& operator=(const CommandOrder&) = delete;
  ~CommandOrder();

  void addQueue(QueueId queue, bool isOutOfOrder);
  void flush(QueueId queue);
  void removeQueue(QueueId queue) { queues_.erase(queue); }

  const TracePointer& addCommand(const EnqueuedCommand& command);
  /// Gives the command that has been forgotten to make room, if any.
  TracePointer finish(const TracePointer& command);

  void addUserEvent(EventId event, const Origin& origin);
  /// `caller` is the event in whose callback that happens.
  void setUserEvent(EventId event, std::optional<EventId> caller);
  void removeEvent(EventId event) { events_.erase(event); }

  const TracePointer& traceOf(EventId event) const { return events_.at(event); }
  Traces awaitedBy(const HostWait& wait);

  /// The application has learnt that the command is complete, and with it all that it depends on. Of an unfinished
  /// command, only the latter holds. Adds those that had not been seen before to `newlySeen`.
  void markSeen(const CommandTrace& command, Traces& newlySeen);

 private:
  using Key = std::pair<uint64_t, uint64_t>;

  uint64_t sequenceFor(const CommandTrace& command, const QueueTrace& queue);
  TracePointer retire(TracePointer command, uint64_t seenAt);

  uint64_t tick_ = 0;
  uint64_t sequences_ = 0;
  std::unordered_map<QueueId, std::shared_ptr<QueueTrace>> queues_;
  std::unordered_map<EventId, TracePointer> events_;
  // Both hold the commands that have finished and have not been seen.
  std::map<Key, TracePointer> bySequence_;
  std::map<uint64_t, TracePointer> byAge_;
};

}  // namespace clarify::checker
