#include "runtime/queue.hpp"

namespace clarify {

Queue::Queue(std::shared_ptr<Context> context, std::shared_ptr<Device> device, cl_command_queue_properties properties,
             std::vector<cl_queue_properties> propertyList)
    : Object(kKind, std::move(context)),
      device_(std::move(device)),
      properties_(properties),
      propertyList_(std::move(propertyList)),
      stream_(device_->openStream((properties & CL_QUEUE_PROFILING_ENABLE) != 0)) {
  static std::atomic<uint64_t> count;
  id_ = QueueId{count++};
  this->context()->notify(&Observer::queueCreated, id_, isOutOfOrder());
}

std::shared_ptr<Command> Queue::enqueue(std::shared_ptr<const Operation> operation, const EventList& waitList,
                                        bool returnsEvent, bool isBlocking) {
  auto command = std::make_shared<Command>(shared_from_this(), std::move(operation), returnsEvent);
  if (context()->isObserved()) {
    std::vector<EventId> awaited(waitList.size());
    std::ranges::transform(waitList, awaited.begin(), &Event::id);
    context()->notify(&Observer::commandEnqueued,
                      EnqueuedCommand{command->id(), id_, command->operation(), awaited, isBlocking});
  }
  addDependencies(command, waitList);
  command->start(isBlocking);
  return command;
}

void Queue::addDependencies(const std::shared_ptr<Command>& command, const EventList& waitList) {
  for (const auto& event : waitList) command->dependOn(*event, /*sharesFailure=*/true);

  const std::lock_guard lock(mutex_);
  if (lastBarrier_) command->dependOn(*lastBarrier_, /*sharesFailure=*/false);
  if (waitList.empty() && command->operation().isMarkerOrBarrier()) {
    for (const auto& [key, earlier] : unordered_) command->dependOn(*earlier, /*sharesFailure=*/false);
    unordered_.clear();
  }
  if (command->operation().isBarrier() || !isOutOfOrder()) {
    lastBarrier_ = command;
  } else {
    unordered_.emplace(command.get(), command);
  }
}

void Queue::forget(const Command& finished) {
  const std::lock_guard lock(mutex_);
  if (lastBarrier_.get() == &finished) lastBarrier_.reset();
  if (!unordered_.empty()) unordered_.erase(&finished);
}

void Queue::flush() const {
  if (stream_) stream_->flush();
  context()->notify(&Observer::queueFlushed, id_);
}

void Queue::finish() {
  flush();
  EventList unfinished;
  {
    const std::lock_guard lock(mutex_);
    if (lastBarrier_) unfinished.push_back(lastBarrier_);
    for (const auto& [key, command] : unordered_) unfinished.push_back(command);
  }
  if (!unfinished.empty() || context()->isObserved()) waitFor("clFinish", *context(), id_, unfinished);
}

}  // namespace clarify
