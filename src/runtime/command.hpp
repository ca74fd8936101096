#pragma once

#include "runtime/event.hpp"
#include "support/lazy.hpp"

namespace clarify {

namespace timeline {
struct Entry;
}

/// A command's place in the timeline.
struct TimelineTicket {
  uint64_t number = 0;                     ///< Zero if it has none.
  std::shared_ptr<timeline::Entry> entry;  ///< Held only until its times are known.
};

/// An operation in a queue. It runs once the events that it depends on have finished: in another driver if the queue
/// has a stream that takes it, and otherwise on the host.
class Command final : public Event {
 public:
  /// The device prepares a launch now, and may throw a Refusal.
  Command(std::shared_ptr<Queue> queue, std::shared_ptr<const Operation> operation, bool returnsEvent);
  /// A stand-in for another driver's event. It is never started.
  Command(std::shared_ptr<Queue> queue, cl_command_type type);

  const Queue* queue() const override { return queue_.get(); }
  /// Valid until the command is started.
  const Operation& operation() const { return *operation_; }
  /// Null unless it is a launch. Valid until the command finishes.
  PreparedLaunch* preparedLaunch() const { return launch_.get(); }
  /// Whether the application gets its event.
  bool returnsEvent() const { return returnsEvent_; }
  bool isTimed() const { return isTimed_; }
  /// For a CL_PROFILING_COMMAND_* query from QUEUED to END, once the command is complete.
  cl_ulong time(cl_profiling_info moment) const;
  /// Makes the times of this command those of a series that it ends.
  void timeFrom(std::shared_ptr<const Command> first) { first_ = std::move(first); }
  TimelineTicket& ticket() { return ticket_; }

  /// Keeps it from being in another driver together with a command that it follows or that follows it. Only before it
  /// has dependencies.
  void isolate() { isIsolated_ = true; }
  void dependOn(Event& event, bool sharesFailure);
  /// Ends the declaration of dependencies. If none is pending and the operation is brief, or the caller is about to
  /// wait for it anyway, it runs on this thread. Throws a Refusal if another driver refuses it at once.
  void start(bool callerWaits);
  /// `endsTask` is as for `advance`.
  void dependencyFinished(bool failed, bool endsTask = false);

  using Times = std::array<cl_ulong, 4>;
  /// For the stream that took it. A timed command that is complete gets a function that asks the driver for its times,
  /// since asking is slow while the driver is busy.
  void finishInStream(cl_int outcome, std::function<Times()> askTimes);

 private:
  enum class Thread : uint8_t { ThisOne, ThisOneNext, Any };

  std::shared_ptr<Command> self() { return std::static_pointer_cast<Command>(shared_from_this()); }
  bool isBrief() const;
  void recordTime(cl_profiling_info moment);
  void announceStart();
  void handOver(bool callerWaits, bool isInEnqueueCall);
  void submit(Thread thread);
  std::shared_ptr<const checker::LaunchRecord> run();
  /// Gives the exception with which the command has failed, if that is left to the enqueue call to report.
  std::exception_ptr execute(bool endsTask, bool isInEnqueueCall = false);
  std::unique_lock<std::recursive_mutex> takeTurn() const;
  void finish(cl_int outcome, const checker::LaunchRecord* record, bool endsTask);
  /// Publishes the exception that is being handled, and gives its code.
  cl_int reportFailure(const Operation& operation) const;

  std::shared_ptr<Queue> queue_;
  // These two are dropped when the command finishes.
  std::shared_ptr<const Operation> operation_;
  std::unique_ptr<PreparedLaunch> launch_;
  bool returnsEvent_ = true;
  bool isTimed_;
  bool mayHandOver_;
  bool isIsolated_ = false;
  bool hasStarted_ = false;
  bool wasRefused_ = false;  ///< The call that enqueued it has failed, so the application knows.
  Times times_{};
  std::function<Times()> askTimes_;
  mutable Lazy<Times> timesInDriver_;
  TimelineTicket ticket_;
  std::shared_ptr<const Command> first_;
  std::vector<Stream::Predecessor> predecessors_;
  std::atomic<size_t> pending_ = 1;
  std::atomic<cl_int> failure_ = CL_SUCCESS;  ///< Why it must not run.
};

}  // namespace clarify
