#pragma once

#include <atomic>
#include <memory>

#include "runtime/observer.hpp"
#include "support/check_set.hpp"

namespace clarify::checker {

/// Finds mistakes in how the host orders its commands and uses their memory. It judges by the order that the program
/// has asked for, and not by the one in which the commands happen to run.
///
/// Whatever the checks, it gives all memory its shadow, records which bytes the host's commands write, and passes on
/// what checked launches find.
class HostChecker final : public Observer {
 public:
  explicit HostChecker(CheckSet checks = CheckSet::all());
  ~HostChecker() override;

  /// False while there is only one in-order queue, or without Check::Host. A launch then need not record which bytes it
  /// reads.
  bool mayRunUnordered() const { return sequences_ > 1; }

  Reports hostDataOffered(const HostData& data) override;
  void storageCreated(Storage& storage, const std::optional<HostData>& data) override;
  void storageDestroyed(const Storage& storage) override;
  void destructionAnnounced(const Storage& storage) override;
  void allocated(const std::shared_ptr<Allocation>& allocation) override;
  Reports freed(const Allocation& allocation, const Origin& call, bool hasWaited) override;

  void queueCreated(QueueId queue, bool isOutOfOrder) override;
  void queueFlushed(QueueId queue) override;
  void queueDestroyed(QueueId queue) override;

  Reports commandEnqueued(const EnqueuedCommand& command) override;
  Reports commandStarted(EventId id, const Operation& operation) override;
  bool takeOver(EventId id, const Operation& operation) override;
  Reports commandFinished(const FinishedCommand& command) override;

  void userEventCreated(EventId event, const Origin& origin) override;
  void userEventSet(EventId event) override;
  void eventDestroyed(EventId event) override;

  Reports waitBegan(const HostWait& wait) override;
  Reports waitIsLong(const HostWait& wait) override;
  Reports waitEnded(const HostWait& wait) override;
  Reports completionSeen(EventId event) override;

  Reports processEnding() override;

 private:
  struct State;

  const bool checksHost_;
  const bool checksUninitialised_;
  std::atomic<size_t> sequences_ = 0;  ///< An out-of-order queue counts as two.
  std::mutex mutex_;
  const std::unique_ptr<State> state_;  ///< The mutex guards it.
};

}  // namespace clarify::checker
