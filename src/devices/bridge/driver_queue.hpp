#pragma once

#include <condition_variable>
#include <deque>
#include <thread>
#include <unordered_map>

#include "devices/bridge/transfers.hpp"
#include "runtime/command.hpp"

namespace clarify::bridge {

/// An in-order queue of the driver, and the commands that were sent to it and have not finished.
///
/// An event or a flush costs a driver nearly as much as a launch. So only a command that the application can see gets
/// an event, and the others are known to be complete when a later one is. A run of launches without events is even one
/// command.
///
/// Many bindings ask for an event with each command and release it at once. After a few of those, the next gets no
/// event either. If the application keeps that one after all, a marker stands in for it before anything else is sent.
///
/// A second thread in the driver, or one that frees what the first has allocated, slows the first down severalfold. So
/// while a thread keeps sending, it also finishes the earlier commands, and the monitor only reminds it.
class DriverQueue : public Stream, public std::enable_shared_from_this<DriverQueue> {
 public:
  DriverQueue(std::shared_ptr<Session> session, bool isTimed, std::span<const cl_queue_properties> hints);

  void flush() override;
  void poll() override;
  void await(const Command& command) override;
  void watchClosely() override;
  /// Waits until the driver has run all that was sent. Those commands finish later, as usual.
  void awaitDriver() const { cl_.clFinish(queue_.get()); }

 protected:
  struct SentCommand {
    std::shared_ptr<Command> command;
    Shared<cl_event> event;  ///< Its own event, or that of a marker after it, or null.
    std::optional<cl_int> outcome;
    cl_ulong sentAt = 0;
    /// The memory that the launches which have joined it use.
    std::unordered_map<const void*, std::shared_ptr<const void>> kept;
  };

  Session& session() const { return *session_; }
  /// Held from `send` to `track`, so that the commands are tracked in the driver's order.
  [[nodiscard]] std::unique_lock<std::mutex> lockSending() { return std::unique_lock(sending_); }
  /// The events of the predecessors that are in other queues. No lock may be held.
  std::vector<Shared<cl_event>> eventsToAwait(std::span<const Predecessor> predecessors);
  cl_int send(SentCommand& sent, std::span<const Shared<cl_event>> awaited, const Enqueue& enqueue);
  /// Later launches may join a command that `isLaunch` and has no event.
  void track(SentCommand sent, bool isLaunch);
  /// These need `lockSending`. The first is null unless a launch may join that command now.
  SentCommand* joinable(EventId id) const { return joinable_ && joinable_->command->id() == id ? joinable_ : nullptr; }
  cl_int sendJoined(const Enqueue& enqueue);
  /// Called after each command, without a lock.
  void tidyIfDue() {
    if (tidying_.load(std::memory_order_relaxed) != Tidying::None) tidy();
  }

 private:
  enum class Tidying : uint8_t {
    None,
    Events,  ///< Many commands with events have been sent.
    All,     ///< The monitor would have sent a marker and polled by now.
  };

  // These need `sending_`.
  void noteSender();
  /// False if the application has released the event of the last command, and so will probably release the next.
  bool judgeLastEvent(const SentCommand& last);
  bool needsEvent(const Command& command) const;
  Shared<cl_event> markLast();
  // These two need `mutex_`.
  /// How many of the first commands end with an event or an outcome: the fewest from `wanted` up, or else the most.
  size_t countUpToKnownEnd(size_t wanted) const;
  SentCommand* lastSent() { return sent_.empty() ? nullptr : &sent_.back(); }

  /// An event of the driver for a command whose event the application has. Null once the command has finished.
  Shared<cl_event> eventOf(const Command& command);
  Shared<cl_event> firstEvent();
  /// An event that is complete once all that was sent is, for which a marker is sent if needed. It may be null.
  Shared<cl_event> eventAfterAll();
  bool isUsedByOneThreadAlone();
  void finishAll();
  void waitFor(const Shared<cl_event>& event);
  cl_int statusOf(const SentCommand& sent, std::unique_lock<std::mutex>& lock) const;
  void askAboutFirst(std::unique_lock<std::mutex>& lock, bool isThorough, const Command* awaited);
  std::vector<SentCommand> takeFinished(size_t most, const Command* awaited);
  std::function<Command::Times()> timesOf(SentCommand& sent) const;
  /// Finishes the commands that have ended, but none after `awaited`. False if there were none.
  bool finishEnded(size_t most, const Command* awaited = nullptr);
  void tidy();
  void monitor();

  std::shared_ptr<Session> session_;
  const vendor::OpenCl& cl_;
  Shared<cl_command_queue> queue_;
  std::mutex sending_;
  SentCommand* joinable_ = nullptr;               ///< Under `sending_`.
  std::atomic<SentCommand*> unmarked_ = nullptr;  ///< The last command, if only the application has an event for it.
  std::atomic<unsigned> releasedInARow_ = 0;
  bool needsFlush_ = false;  ///< Under the session's lock.
  std::atomic<bool> isPolling_ = false;
  std::atomic<bool> wasUsed_ = false;
  std::atomic<std::thread::id> firstSender_;
  std::atomic<bool> hasOtherSender_ = false;
  std::atomic<Tidying> tidying_ = Tidying::None;

  std::mutex mutex_;
  std::condition_variable wakeMonitor_;
  std::deque<SentCommand> sent_;
  /// The first of those commands. It is filled only when one is looked up.
  std::unordered_map<const Command*, const SentCommand*> index_;
  size_t eventsSent_ = 0;
  std::atomic<bool> isWatchedClosely_ = false;  ///< It changes only under the mutex.
  bool isMonitored_ = false;
};

}  // namespace clarify::bridge
