#pragma once

#include <atomic>
#include <condition_variable>

#include "checker/host_checker.hpp"
#include "runtime/context.hpp"
#include "runtime/stream.hpp"

namespace clarify {

class Command;
class Queue;

/// Nanoseconds on the clock that profiling and the timer queries share.
cl_ulong currentTime();

/// A status that only falls, from CL_QUEUED to CL_COMPLETE or to an error. On its own it is a user event.
class Event : public Object, public std::enable_shared_from_this<Event> {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Event;
  using Callback = std::function<void(cl_int status)>;

  explicit Event(std::shared_ptr<Context> context) : Event(std::move(context), CL_COMMAND_USER, CL_SUBMITTED) {}

  cl_command_type type() const { return type_; }
  cl_int status() const { return status_.load(std::memory_order_acquire); }
  /// Asks the other driver first, if one has the command.
  cl_int currentStatus() const;
  bool isFinished() const { return status() <= CL_COMPLETE; }
  /// Null for a user event.
  virtual const Queue* queue() const { return nullptr; }

  /// Null without the checker.
  const checker::TracePointer& trace() const { return trace_; }
  void setTrace(checker::TracePointer trace) { trace_ = std::move(trace); }
  /// Every status that the application learns passes through here, since knowing of a completion orders commands.
  cl_int tell(cl_int status) const;

  /// Gives the final status.
  cl_int wait();
  /// Calls back once the status has reached `trigger`, which may be at once. No lock is held meanwhile.
  void addCallback(cl_int trigger, Callback callback);
  struct Dependent {
    std::shared_ptr<Command> command;
    bool sharesFailure;
    bool followsInDriver;  ///< It need only wait until its own driver has this command.
  };
  /// Tells the dependent when it may go on. False if it already may.
  bool addDependent(Dependent dependent);
  /// False if the event had already finished.
  bool advance(cl_int status);

  /// Only a callback has reason to use an event that the application has released.
  bool isUsableAfterRelease() const override { return hadCallbacks_; }

 protected:
  Event(std::shared_ptr<Context> context, cl_command_type type, cl_int status)
      : Object(kKind, std::move(context)), type_(type), status_(status) {}

  /// From now on the stream knows how far the command is.
  void noteHandover(Stream& stream);

 private:
  struct PendingCallback {
    cl_int trigger;
    Callback callback;
  };

  void invoke(Callback callback, cl_int status);
  void waitChecked();
  /// A stream is slow to notice a completion that nobody watches for.
  void watch();

  checker::TracePointer trace_;
  cl_command_type type_;
  std::atomic<cl_int> status_;
  std::atomic<bool> hadCallbacks_ = false;
  std::atomic<bool> isWatched_ = false;
  std::atomic<Stream*> stream_ = nullptr;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<Dependent> dependents_;
  std::vector<PendingCallback> callbacks_;
};

using EventList = std::vector<std::shared_ptr<Event>>;

}  // namespace clarify
