#pragma once

#include "observers/checker/clock.hpp"
#include "runtime/observer.hpp"

// What the host checker remembers of queues and commands.
//
// Times are ticks of one counter, which advances with each call of the application that can order commands. A command
// is "seen" once the application has learnt that it is complete, by a wait, a query or a callback.

namespace clarify::checker {

struct CommandTrace;
using TracePointer = std::shared_ptr<CommandTrace>;

struct QueueTrace {
  std::optional<uint64_t> sequence;     ///< Absent if the queue is out of order.
  TracePointer barrier;                 ///< The last barrier, which in an in-order queue is the last command.
  std::vector<TracePointer> unordered;  ///< Other commands that no later one of the queue is known to wait for.
  size_t unorderedAfterPruning = 0;
  uint64_t flushedAt = 0;
};

/// Names a command or a user event, and keeps no other alive.
struct CommandName {
  /// Such as `kernel 'fill' (clEnqueueNDRangeKernel at main.c:12)`.
  std::string text() const { return kernel.empty() ? origin.text() : format("kernel '{}' ({})", kernel, origin); }

  /// Releasing a queue flushes it.
  bool isFlushed() const {
    const std::shared_ptr<QueueTrace> owner = queue.lock();
    return !owner || owner->flushedAt > position.enqueuedAt;
  }

  Origin origin;
  std::string kernel;
  std::weak_ptr<QueueTrace> queue;
  Position position;  ///< The sequence of a user event is zero.
};

/// A command or a user event.
struct CommandTrace : CommandName {
  static constexpr uint64_t kNever = UINT64_MAX;

  bool isUserEvent() const { return position.sequence == 0; }
  bool isSeen() const { return seenAt != kNever; }
  /// Whether a user event held it back, once it has finished.
  bool wasGated() const { return releasedAt > position.enqueuedAt; }

  /// When the application enqueued it, or set the last user event that it waits for. It cannot have started earlier.
  uint64_t releasedAt = 0;
  uint64_t seenAt = kNever;
  bool isBlocking = false;
  bool isFinished = false;
  bool endsOpenSequence = false;           ///< A command of an out-of-order queue may continue its sequence.
  std::vector<TracePointer> dependencies;  ///< Kept only until it has finished.
  /// What it depends on in other sequences, but for commands that were seen before it was enqueued. It may be null, and
  /// is dropped once the command is seen.
  std::shared_ptr<const Clock> clock;
  /// Commands of other queues that it depends on, and that were not flushed when it was enqueued.
  std::vector<TracePointer> unflushed;
  /// A command of an unflushed queue, whose callback has set this user event, or one that this command depends on.
  std::shared_ptr<const CommandName> unflushedCaller;
};

/// Whether the program has asked for this order of two commands. The later one has finished, and has not been seen.
inline bool isOrdered(const CommandTrace& earlier, const CommandTrace& later) {
  return earlier.seenAt < later.releasedAt || earlier.position.sequence == later.position.sequence ||
         (later.clock && later.clock->covers(earlier.position));
}

}  // namespace clarify::checker
