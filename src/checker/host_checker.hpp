#pragma once

#include <atomic>

#include "checker/host_memory.hpp"

namespace clarify::checker {

/// Judges commands by the order that the program has asked for, not by the one in which they happen to run.
class HostChecker {
 public:
  /// Null unless the program runs under `clarify check` or `clarify debug`.
  static HostChecker* active();

  std::shared_ptr<QueueTrace> addQueue(bool isOutOfOrder);
  /// With a single in-order queue, no launch needs to record which bytes it touches.
  bool mayRunUnordered() const { return timelines_ > 1; }

  TracePointer addUserEvent(Origin origin);
  void setUserEvent(CommandTrace& event);

  struct Enqueueing {
    Origin origin;
    std::vector<TracePointer> waitList;
    bool isBarrier;
    bool waitsForAll;
    bool isBlocking;
  };
  TracePointer enqueue(const std::shared_ptr<QueueTrace>& queue, Enqueueing command, const Effects* effects);
  /// Without effects if the command has none, or did not run.
  Reports finish(const TracePointer& command, Effects* effects);

  void flush(QueueTrace& queue);
  /// Before the host waits. The command's own queue has been flushed.
  Reports findUnflushed(const CommandTrace& awaited);
  Reports findUserEventBefore(const CommandTrace& awaited);
  /// The commands that a wait for the whole queue waits for.
  std::vector<TracePointer> lastOf(const QueueTrace& queue);
  /// The host has learnt that the command is complete, and so are all that it follows.
  Reports see(const CommandTrace& command);

 private:
  void settle(CommandTrace& command);

  std::mutex mutex_;
  uint64_t tick_ = 0;
  std::atomic<size_t> timelines_ = 0;
  HostMemoryWatch hostMemory_;
};

}  // namespace clarify::checker
