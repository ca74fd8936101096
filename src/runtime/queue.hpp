#pragma once

#include <unordered_map>

#include "runtime/command.hpp"
#include "support/spin.hpp"

namespace clarify {

/// One operation of a series, and the positions of the earlier ones that it waits for.
struct Step {
  std::shared_ptr<const Operation> operation;
  std::vector<size_t> awaited;
};

/// Orders commands by giving them dependencies. Commands go to the device as soon as they may run, so a flush
/// matters only to observers and to another driver.
class Queue final : public Object, public std::enable_shared_from_this<Queue> {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Queue;

  Queue(std::shared_ptr<Context> context, std::shared_ptr<Device> device, cl_command_queue_properties properties,
        std::vector<cl_queue_properties> propertyList);
  ~Queue() override { context()->notify(&Observer::queueDestroyed, id_); }

  QueueId id() const { return id_; }
  const std::shared_ptr<Device>& device() const { return device_; }
  /// Null unless the device belongs to another driver.
  Stream* stream() const { return stream_.get(); }
  cl_command_queue_properties properties() const { return properties_; }
  const std::vector<cl_queue_properties>& propertyList() const { return propertyList_; }
  bool isOutOfOrder() const { return (properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0; }

  /// Starts a command that waits for the list, and for what the queue's order demands. `returnsEvent` says that the
  /// application gets its event, and `isBlocking` that the caller is about to wait for it. Throws a Refusal.
  std::shared_ptr<Command> enqueue(std::shared_ptr<const Operation> operation, const EventList& waitList,
                                   bool returnsEvent, bool isBlocking, const TimelineTicket& ticket = {});
  /// Sends a launch without an event or a wait list to another driver, as a part of the command before it. Nobody can
  /// tell the two apart unless the context is watched. False if it needs a command of its own. Throws a Refusal.
  bool tryJoin(const Operation& operation);
  /// Starts a command for each step, with no other command between them. All steps must follow from the first, which
  /// waits for the list, and lead to the last, whose command is returned. Throws a Refusal.
  std::shared_ptr<Command> enqueueAsOne(std::span<const Step> steps, const EventList& waitList, bool returnsEvent);
  void forget(const Command& finished);
  void flush() const;
  void finish();

  /// Many programs keep no events, so a command that fails while running also fails the next wait on its queue.
  void noteFailure(cl_int status) { failure_ = status; }
  /// The status of a failed command that no wait has told of yet, or CL_SUCCESS.
  cl_int takeFailure() const { return failure_ == CL_SUCCESS ? CL_SUCCESS : failure_.exchange(CL_SUCCESS); }

 private:
  /// Makes a new command known, and lets it wait for the list.
  void introduce(const std::shared_ptr<Command>& command, const EventList& waitList, bool isBlocking);
  /// Needs the mutex.
  void order(const std::shared_ptr<Command>& command, bool hasWaitList);

  QueueId id_;
  std::shared_ptr<Device> device_;
  cl_command_queue_properties properties_;
  std::vector<cl_queue_properties> propertyList_;
  std::shared_ptr<Stream> stream_;
  mutable std::atomic<cl_int> failure_ = CL_SUCCESS;

  std::atomic<EventId> latest_{};  ///< The command that was enqueued last.

  SpinLock mutex_;
  /// What every new command waits for: the last barrier, which in an in-order queue is the last command.
  std::shared_ptr<Command> lastBarrier_;
  /// Other unfinished commands that no later command of the queue is known to wait for.
  std::unordered_map<const Command*, std::shared_ptr<Command>> unordered_;
};

}  // namespace clarify
