#pragma once

#include <CL/cl_icd.h>

#include "runtime/command.hpp"

namespace clarify {

class Program;

/// What a thread of the host does itself, outside any queue.
enum class HostWork : uint8_t { Build, Transfer };

/// A build that has succeeded.
struct BuiltProgram {
  const char* call;
  const Program& program;
  std::span<const size_t> devices;  ///< Positions among the program's.
  std::string_view options;
  std::string_view kernels;   ///< Their names, separated by semicolons.
  std::string_view binaries;  ///< A digest, if the program is made of another driver's binaries.
};

/// A command that another driver has taken.
struct SentToDriver {
  const cl_icd_dispatch& driver;
  cl_event event;               ///< Its queue has profiling. The timekeeper takes over one reference.
  cl_ulong sentAt;              ///< Just before the driver's call.
  std::shared_ptr<void> owner;  ///< What must outlive the event, if anything.
};

/// Keeps the timeline of the process. It is no Observer, since those put a context on slower paths, and a timeline
/// must show the program as it runs without one. The functions are called on any thread, and throw no Refusal.
class Timekeeper {
 public:
  Timekeeper() = default;
  Timekeeper(const Timekeeper&) = delete;
  Timekeeper& operator=(const Timekeeper&) = delete;
  virtual ~Timekeeper() = default;

  // Each of these begins a span of the calling thread, which a TimedSpan ends. The ticket may be empty.
  /// The ticket is also that of the command.
  virtual TimelineTicket enqueueBegan(const Queue& queue, const Operation& operation, const EventList& waitList,
                                      bool isBlocking) = 0;
  /// The wait is for the events, or without any for the whole queue.
  virtual TimelineTicket waitBegan(const char* call, const Queue* queue, const EventList& events) = 0;
  /// `subject` is a kernel's name, or empty.
  virtual TimelineTicket workBegan(HostWork kind, const char* call, std::string_view subject, size_t bytes) = 0;
  virtual void spanEnded(const TimelineTicket& ticket) = 0;

  virtual void programBuilt(const TimelineTicket& ticket, const BuiltProgram& built) = 0;
  /// A span of transfer has made a memory object from the application's bytes.
  virtual void memoryFilled(const TimelineTicket& ticket, const Memory& memory, const void* bytes) = 0;

  /// For a command that has no call of its own, since it is a step of a command buffer.
  virtual TimelineTicket stepEnqueued(const Queue& queue, const Operation& operation, const EventList& waitList) = 0;
  // These two are for a command that runs on the host.
  virtual void commandStarted(const TimelineTicket& ticket, cl_ulong start) = 0;
  virtual void commandEnded(const TimelineTicket& ticket, cl_int outcome, cl_ulong end) = 0;
  /// Asked of a command for another driver that would otherwise get no event there. True if it is still to get none,
  /// since its time has been estimated.
  virtual bool estimates(timeline::Entry& entry, const Device& device) = 0;
  /// The timekeeper asks the driver for the command's times later, on a thread of its own.
  virtual void commandSent(std::shared_ptr<timeline::Entry> entry, SentToDriver sent) = 0;
};

inline Timekeeper* timekeeperOf(const Context& context) { return context.devices().front()->options().timekeeper; }

/// A span of this thread in the timeline, for as long as it exists. Without a timekeeper it does nothing.
class TimedSpan {
 public:
  template <class... Parameters, class... Arguments>
  TimedSpan(Timekeeper* keeper, TimelineTicket (Timekeeper::*begin)(Parameters...), Arguments&&... arguments)
      : keeper_(keeper) {
    if (keeper) ticket_ = (keeper->*begin)(std::forward<Arguments>(arguments)...);
  }
  TimedSpan(const TimedSpan&) = delete;
  TimedSpan& operator=(const TimedSpan&) = delete;
  ~TimedSpan() {
    if (ticket_.entry) keeper_->spanEnded(ticket_);
  }

  explicit operator bool() const { return ticket_.entry != nullptr; }
  Timekeeper* operator->() const { return keeper_; }
  const TimelineTicket& ticket() const { return ticket_; }

 private:
  Timekeeper* keeper_;
  TimelineTicket ticket_;
};

}  // namespace clarify
