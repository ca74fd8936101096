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
/// an event, and the others are known to be complete when a later one is.
class DriverQueue : public Stream, public std::enable_shared_from_this<DriverQueue> {
 public:
  DriverQueue(std::shared_ptr<Session> session, bool isTimed);

  void flush() override;
  void poll() override;
  void await(const Command& command) override;
  void watchClosely() override;

 protected:
  struct SentCommand {
    std::shared_ptr<Command> command;
    Shared<cl_event> event;  ///< Its own event, or that of a marker after it, or null.
    std::optional<cl_int> outcome;
    cl_ulong sentAt = 0;
  };

  Session& session() const { return *session_; }
  /// Held from `send` to `track`, so that the commands are tracked in the driver's order.
  [[nodiscard]] std::unique_lock<std::mutex> lockSending() { return std::unique_lock(sending_); }
  cl_int send(SentCommand& sent, std::span<const Predecessor> predecessors, const Enqueue& enqueue);
  void track(SentCommand sent);

 private:
  // These two need `mutex_`.
  std::deque<SentCommand>::iterator firstWithKnownEnd();
  SentCommand* lastSent() { return sent_.empty() ? nullptr : &sent_.back(); }

  /// The driver's event for a command whose event the application has. Null once the command has finished.
  Shared<cl_event> eventOf(const Command& command);
  Shared<cl_event> firstEvent();
  /// An event that is complete once all that was sent is, for which a marker is sent if needed. It may be null.
  Shared<cl_event> eventAfterAll();
  bool isUsedByOneThreadAlone();
  void finishAll();
  void waitFor(const Shared<cl_event>& event);
  std::vector<SentCommand> takeFinished();
  std::optional<Command::Times> timesOf(const SentCommand& sent) const;
  void monitor();

  std::shared_ptr<Session> session_;
  const vendor::OpenCl& cl_;
  Shared<cl_command_queue> queue_;
  std::mutex sending_;
  bool needsFlush_ = false;  ///< Under the session's lock.
  std::atomic<bool> isPolling_ = false;

  std::mutex mutex_;
  std::condition_variable wakeMonitor_;
  std::deque<SentCommand> sent_;
  std::unordered_map<const Command*, SentCommand*> withEvents_;
  bool isWatchedClosely_ = false;
  std::optional<std::thread::id> firstSender_;
  bool hasOtherSender_ = false;
  bool isMonitored_ = false;
  bool wasUsed_ = false;
};

}  // namespace clarify::bridge
