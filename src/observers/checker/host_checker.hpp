#pragma once

#include <atomic>
#include <unordered_map>
#include <unordered_set>

#include "observers/checker/host_memory.hpp"

namespace clarify::checker {

/// Finds mistakes in how the host orders its commands and uses their memory. It judges by the order that the program
/// has asked for, and not by the one in which the commands happen to run.
class HostChecker final : public Observer {
 public:
  ~HostChecker() override;

  /// False while there is only one in-order queue. A launch then need not record which bytes it accesses.
  bool mayRunUnordered() const { return sequences_ > 1; }

  void storageCreated(Storage& storage, bool hasContents) override;

  void queueCreated(QueueId queue, bool isOutOfOrder) override;
  void queueFlushed(QueueId queue) override;
  void queueDestroyed(QueueId queue) override;

  Reports commandEnqueued(const EnqueuedCommand& command) override;
  Reports commandFinished(const FinishedCommand& command) override;

  void userEventCreated(EventId event, const Origin& origin) override;
  void userEventSet(EventId event) override;
  void eventDestroyed(EventId event) override;

  Reports waitBegan(const HostWait& wait) override;
  Reports waitIsLong(const HostWait& wait) override;
  Reports waitEnded(const HostWait& wait) override;
  Reports completionSeen(EventId event) override;

 private:
  // These need the mutex.
  std::vector<TracePointer> commandsAwaitedBy(const HostWait& wait) const;
  void updateHostMemory(const TracePointer& trace, const Operation& operation, std::span<const ShadowAccess> accesses);
  /// The application has learnt that the command is complete, and with it all that it depends on.
  void markSeen(const CommandTrace& command);

  std::mutex mutex_;
  uint64_t tick_ = 0;
  std::atomic<size_t> sequences_ = 0;  ///< An out-of-order queue counts as two.
  std::unordered_map<QueueId, std::shared_ptr<QueueTrace>> queues_;
  std::unordered_map<EventId, TracePointer> events_;
  std::unordered_set<std::shared_ptr<Sequence>> withUnseen_;
  std::unordered_map<const HostWait*, std::vector<TracePointer>> waits_;
  HostMemoryWatch hostMemory_;
};

}  // namespace clarify::checker
