#pragma once

#include "runtime/event.hpp"

namespace clarify {

/// Work in a queue, which runs once the events that it depends on have finished.
class Command final : public Event {
 public:
  Command(std::shared_ptr<Queue> queue, cl_command_type type, Work work, bool isVisible);

  const Queue* queue() const override { return queue_.get(); }
  /// Whether the application gets its event.
  bool isVisible() const { return isVisible_; }
  bool isTimed() const { return isTimed_; }
  /// For a CL_PROFILING_COMMAND_* query from QUEUED to END, once the command is complete.
  cl_ulong time(cl_profiling_info moment) const { return times_.at(moment - CL_PROFILING_COMMAND_QUEUED); }

  /// Whether later commands of an out-of-order queue wait for it, and whether it waits for all earlier ones.
  bool isBarrier() const { return type() == CL_COMMAND_BARRIER; }
  bool waitsForAll(const EventList& waitList) const {
    return waitList.empty() && (isBarrier() || type() == CL_COMMAND_MARKER);
  }

  void startTrace(Origin origin, const EventList& waitList, bool isBlocking);
  void dependOn(Event& event, bool sharesFailure);
  /// Ends the declaration of dependencies. If none is pending and the work is brief, or the caller is about to wait
  /// for it anyway, it runs on this thread. Throws a Refusal if another driver refuses it there and then.
  void start(bool callerWaits);
  void dependencyFinished(bool failed);

  using Times = std::array<cl_ulong, 4>;
  /// For the stream that took it. The times are those of a timed command that is complete.
  void finishInStream(cl_int outcome, const std::optional<Times>& times);

 private:
  std::shared_ptr<Command> self() { return std::static_pointer_cast<Command>(shared_from_this()); }
  void stamp(cl_profiling_info moment);
  void submit(bool onThisThread);
  void handOver(bool callerWaits, bool isInEnqueueCall);
  void execute();
  void finish(cl_int outcome);
  cl_int reportFailure() const;

  std::shared_ptr<Queue> queue_;
  Work work_;
  bool isVisible_;
  bool isTimed_;
  Times times_{};
  bool mayHandOver_;
  bool wasRefused_ = false;  ///< The call that enqueued it has failed, so the application knows.
  std::vector<Stream::Predecessor> predecessors_;
  std::atomic<size_t> pending_ = 1;
  std::atomic<cl_int> failure_ = CL_SUCCESS;  ///< Why it must not run.
};

}  // namespace clarify
