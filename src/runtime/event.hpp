#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>

#include "runtime/context.hpp"
#include "runtime/stream.hpp"

namespace clarify {

class Command;
class Queue;

/// Nanoseconds on the clock that profiling and the timer queries share.
cl_ulong currentTime();

/// A status that only falls, from CL_QUEUED to CL_COMPLETE or to an error. An Event that is no Command is a user event.
class Event : public Object, public std::enable_shared_from_this<Event> {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Event;
  using Callback = std::function<void(cl_int status)>;

  explicit Event(std::shared_ptr<Context> context) : Event(std::move(context), CL_COMMAND_USER, CL_SUBMITTED) {}
  ~Event() override { context()->notify(&Observer::eventDestroyed, id_); }

  EventId id() const { return id_; }
  cl_command_type type() const { return type_; }
  /// Null for a user event.
  virtual const Queue* queue() const { return nullptr; }

  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool isFinished() const { return status() <= CL_COMPLETE; }
  /// Whether another driver has or had the command.
  bool isHandedOver() const { return stream_ != nullptr; }
  /// Asks the other driver first, if one has the command.
  cl_int currentStatus() const;
  /// Gives the status back, for the application. Observers are told, since knowing of a completion orders commands.
  cl_int showToApplication(cl_int status) const;
  /// Sets the status. False if the event had already finished. `endsTask` says that this thread is a worker with
  /// nothing else to do, so that a chain of commands can stay on it.
  bool advance(cl_int status, bool endsTask = false);

  /// Waits on behalf of the application, and gives the final status.
  cl_int wait(const char* call);
  /// These wait without telling the observers. The second is false if the deadline came first.
  void block();
  bool blockUntil(std::chrono::steady_clock::time_point deadline);

  /// Calls back once the status has reached `trigger`, which may be at once. No lock is held meanwhile.
  void addCallback(cl_int trigger, Callback callback);
  /// Only a callback has reason to use an event that the application has released.
  bool isUsableAfterRelease() const override { return hadCallbacks_; }
  void noteCallback() { hadCallbacks_ = true; }

  /// A command that waits for this event.
  struct Dependent {
    std::shared_ptr<Command> command;
    bool sharesFailure;    ///< It fails if this event does.
    bool followsInDriver;  ///< It need only wait until the driver of its own device has this command.
  };
  /// Tells the dependent when it may go on. False if it already may.
  bool addDependent(Dependent dependent);

 protected:
  Event(std::shared_ptr<Context> context, cl_command_type type, cl_int status);

  /// From now on the stream knows how far the command is.
  void noteHandover(Stream& stream);

 private:
  struct PendingCallback {
    cl_int trigger;
    Callback callback;
  };

  void invoke(Callback callback, cl_int status);
  /// Needs the mutex.
  std::vector<PendingCallback> takeCallbacksDueAt(cl_int status);
  /// A stream is slow to notice a completion unless it is told that something waits for it.
  void watch();

  EventId id_;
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

/// The event whose callback this thread is inside, if any.
std::optional<EventId> eventOfRunningCallback();

/// Blocks until all the events have finished, and tells the context's observers of the wait.
void waitFor(const char* call, const Context& context, const HostWait& wait,
             std::span<const std::shared_ptr<Event>> events);

}  // namespace clarify
