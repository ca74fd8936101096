#pragma once

#include <span>

#include "runtime/operation.hpp"

namespace clarify {

namespace checker {
struct LaunchRecord;
}

/// These are unique in the process, and never reused. A command has the id of its event.
enum class QueueId : uint64_t {};
enum class EventId : uint64_t {};

using Reports = std::vector<Report>;

/// The bytes that the application gives with CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR.
struct HostData {
  Range addresses;
  cl_mem_flags flags;
};

struct EnqueuedCommand {
  EventId id;
  QueueId queue;
  const Operation& operation;
  std::span<const EventId> waitList;
  bool isBlocking;
  const Device* device = nullptr;  ///< That of the queue.
};

struct FinishedCommand {
  EventId id;
  const Operation& operation;
  cl_int status;                        ///< CL_COMPLETE, or the error with which it failed.
  const checker::LaunchRecord* record;  ///< Null unless it is a launch that ran with checks.
  /// What another driver's device has found in a launch besides. These are published already.
  std::span<const Report> deviceFindings;
};

/// A thread of the application waits for one event, or for all the commands of a queue. An observer gets the same
/// object throughout one wait, so its address tells waits apart.
using HostWait = std::variant<EventId, QueueId>;

/// Watches the commands of a context. A context has the observers that are in its devices' options.
///
/// The functions are called on any thread and at the same time, so an observer guards its own state. It must not call
/// OpenCL. The reports that a function returns are published once it has returned.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// A buffer or an image is about to be made from the application's bytes. This may throw a Refusal to prevent that.
  virtual Reports hostDataOffered(const HostData& /*data*/) { return {}; }
  virtual void storageCreated(Storage& /*storage*/, const std::optional<HostData>& /*data*/) {}
  virtual void storageDestroyed(const Storage& /*storage*/) {}
  /// An object in this storage is about to call its destructor callbacks, which tell that its commands have finished.
  virtual void destructionAnnounced(const Storage& /*storage*/) {}

  /// These are for SVM and USM. `hasWaited` says that the call has waited for the commands that may use the memory.
  virtual void allocated(const std::shared_ptr<Allocation>& /*allocation*/) {}
  virtual Reports freed(const Allocation& /*allocation*/, const Origin& /*call*/, bool /*hasWaited*/) { return {}; }

  virtual void queueCreated(QueueId /*queue*/, bool /*isOutOfOrder*/) {}
  virtual void queueFlushed(QueueId /*queue*/) {}
  virtual void queueDestroyed(QueueId /*queue*/) {}

  /// Called on the enqueuing thread, before the command can start.
  virtual Reports commandEnqueued(const EnqueuedCommand& /*command*/) { return {}; }
  /// Asked next. True if the observer will read the command's memory when it starts and when it finishes. Another
  /// driver then gets it only when the commands before it have finished, and gets the later ones only after it.
  virtual bool isolates(EventId /*id*/) { return false; }
  /// The command is about to run, or to be offered to another driver. One whose wait list has failed never starts.
  virtual Reports commandStarted(EventId /*id*/, const Operation& /*operation*/) { return {}; }
  /// Asked of a started command that the host is to run. True if the observer has run or dropped it, as the checker
  /// does with one that might crash the process.
  virtual bool takeOver(EventId /*id*/, const Operation& /*operation*/) { return false; }
  /// A checked launch may have a finding, and its memory is still as it was at the start. This is called on the thread
  /// that has started the command, which holds `checker::shadowMutex()`.
  virtual void launchSuspected(const Launch& /*launch*/) {}
  /// Called for every enqueued command, before the application or a later command can see that it has finished.
  virtual Reports commandFinished(const FinishedCommand& /*command*/) { return {}; }

  virtual void userEventCreated(EventId /*event*/, const Origin& /*origin*/) {}
  virtual void userEventSet(EventId /*event*/) {}
  /// Nothing names this command or user event again.
  virtual void eventDestroyed(EventId /*event*/) {}

  virtual Reports waitBegan(const HostWait& /*wait*/) { return {}; }
  /// The wait has lasted two seconds, and goes on.
  virtual Reports waitIsLong(const HostWait& /*wait*/) { return {}; }
  virtual Reports waitEnded(const HostWait& /*wait*/) { return {}; }
  /// The application has learnt without waiting that the event has finished, from a query or in a callback.
  virtual Reports completionSeen(EventId /*event*/) { return {}; }

  /// Called after the program's exit handlers and destructors.
  virtual Reports processEnding() { return {}; }
};

using Observers = std::vector<std::shared_ptr<Observer>>;

}  // namespace clarify
