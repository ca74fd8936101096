#pragma once

#include <deque>
#include <map>

#include "checker/shadow.hpp"
#include "runtime/observer.hpp"

// What the host checker remembers of queues and commands.
//
// Times are ticks of one counter, which advances with each call of the application that can order commands. A command
// is "seen" once the application has learnt that it is complete, by a wait, a query or a callback.

namespace clarify::checker {

struct CommandTrace;
using TracePointer = std::shared_ptr<CommandTrace>;

/// Commands that surely run one after another: all those of an in-order queue, or a single command of an out-of-order
/// one.
struct Sequence {
  std::deque<TracePointer> unseen;
};

struct QueueTrace {
  std::shared_ptr<Sequence> sequence;   ///< Null if the queue is out of order.
  TracePointer barrier;                 ///< The last barrier, which in an in-order queue is the last command.
  std::vector<TracePointer> unordered;  ///< Other commands that no later one of the queue is known to wait for.
  uint64_t flushedAt = 0;
};

/// A command or a user event.
struct CommandTrace {
  static constexpr uint64_t kNever = UINT64_MAX;

  /// Such as `kernel 'fill' (clEnqueueNDRangeKernel at main.c:12)`.
  std::string text() const { return kernel.empty() ? origin.text() : format("kernel '{}' ({})", kernel, origin); }

  Origin origin;
  std::string kernel;
  std::weak_ptr<QueueTrace> queue;
  std::shared_ptr<Sequence> sequence;  ///< Null for a user event.
  uint64_t enqueuedAt = 0;
  /// When the application enqueued it, or set the last user event that it waits for. It cannot have started earlier.
  uint64_t releasedAt = 0;
  uint64_t seenAt = kNever;
  bool isFinished = false;
  std::vector<TracePointer> dependencies;  ///< Kept only until it has finished.
  /// Its vector clock, which is known once it has finished. For each sequence, this is when the latest command was
  /// enqueued that it depends on, directly or not. Commands that were seen before it was enqueued are left out.
  std::map<std::shared_ptr<Sequence>, uint64_t> clock;
  /// Commands of other queues that it depends on, and that were not flushed when it was enqueued.
  std::vector<TracePointer> unflushed;
};

/// An access by an earlier command, which later ones are compared with.
struct Use {
  std::shared_ptr<const CommandTrace> command;
  Ranges ranges;
  bool writes;
};

struct MemoryHistory {
  std::multimap<size_t, Use> mappings;  ///< By first byte.
  std::vector<Use> recentUses;
};

}  // namespace clarify::checker
