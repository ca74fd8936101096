#include "runtime/queue.hpp"

#include "runtime/timekeeper.hpp"

namespace clarify {

Queue::Queue(std::shared_ptr<Context> context, std::shared_ptr<Device> device, cl_command_queue_properties properties,
             std::vector<cl_queue_properties> propertyList)
    : Object(kKind, std::move(context)),
      device_(std::move(device)),
      properties_(properties),
      propertyList_(std::move(propertyList)),
      stream_(device_->openStream((properties & CL_QUEUE_PROFILING_ENABLE) != 0 || device_->options().timekeeper,
                                  propertyList_)) {
  static std::atomic<uint64_t> count;
  id_ = QueueId{count++};
  this->context()->notify(&Observer::queueCreated, id_, isOutOfOrder());
}

std::shared_ptr<Command> Queue::enqueue(std::shared_ptr<const Operation> operation, const EventList& waitList,
                                        bool returnsEvent, bool isBlocking, const TimelineTicket& ticket) {
  auto command = std::make_shared<Command>(shared_from_this(), std::move(operation), returnsEvent);
  if (ticket.entry) command->ticket() = ticket;
  introduce(command, waitList, isBlocking);
  {
    const std::lock_guard lock(mutex_);
    order(command, !waitList.empty());
  }
  command->start(isBlocking);
  return command;
}

bool Queue::tryJoin(const Operation& operation) {
  return stream_ && operation.as<Launch>() && !context()->isObserved() && !device_->options().timekeeper &&
         stream_->tryJoin(latest_.load(std::memory_order_acquire), operation);
}

std::shared_ptr<Command> Queue::enqueueAsOne(std::span<const Step> steps, const EventList& waitList,
                                             bool returnsEvent) {
  const bool isTimed = returnsEvent && (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0;
  // Preparing a launch may fail, so all are prepared before any is known.
  std::vector<std::shared_ptr<Command>> commands;
  commands.reserve(steps.size());
  for (const Step& step : steps) {
    const bool needsEvent = commands.empty() ? isTimed : returnsEvent && &step == &steps.back();
    commands.push_back(std::make_shared<Command>(shared_from_this(), step.operation, needsEvent));
  }
  if (isTimed) commands.back()->timeFrom(commands.front());
  EventList awaited = waitList;
  for (size_t i = 0; i < steps.size(); ++i, awaited.clear()) {
    for (const size_t earlier : steps[i].awaited) awaited.push_back(commands[earlier]);
    if (Timekeeper* keeper = device_->options().timekeeper)
      commands[i]->ticket() = keeper->stepEnqueued(*this, *steps[i].operation, awaited);
    introduce(commands[i], awaited, /*isBlocking=*/false);
  }
  {
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Command>& command : commands) order(command, /*hasWaitList=*/true);
  }
  // Each command must be started even if another driver refuses one, or the queue would never move on.
  std::exception_ptr refusal;
  for (const std::shared_ptr<Command>& command : commands) {
    try {
      command->start(/*callerWaits=*/false);
    } catch (const std::exception&) {
      if (!refusal) refusal = std::current_exception();
    }
  }
  if (refusal) std::rethrow_exception(refusal);
  return commands.back();
}

void Queue::introduce(const std::shared_ptr<Command>& command, const EventList& waitList, bool isBlocking) {
  if (context()->isObserved()) {
    std::vector<EventId> awaited(waitList.size());
    std::ranges::transform(waitList, awaited.begin(), &Event::id);
    context()->notify(&Observer::commandEnqueued,
                      EnqueuedCommand{command->id(), id_, command->operation(), awaited, isBlocking, device_.get()});
    for (const std::shared_ptr<Observer>& observer : context()->observers()) {
      if (observer->isolates(command->id())) command->isolate();
    }
  }
  if (SvmHeap& heap = context()->svm(); !heap.isUnused()) heap.noteUser(command, command->operation());
  for (const auto& event : waitList) command->dependOn(*event, /*sharesFailure=*/true);
}

void Queue::order(const std::shared_ptr<Command>& command, bool hasWaitList) {
  latest_.store(command->id(), std::memory_order_release);
  if (lastBarrier_) command->dependOn(*lastBarrier_, /*sharesFailure=*/false);
  if (!hasWaitList && command->operation().isMarkerOrBarrier()) {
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
