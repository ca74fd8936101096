#include "runtime/queue.hpp"

namespace clarify {

Queue::Queue(std::shared_ptr<Context> context, std::shared_ptr<Device> device, cl_command_queue_properties properties,
             std::vector<cl_queue_properties> propertyList)
    : Object(kKind, std::move(context)),
      device_(std::move(device)),
      properties_(properties),
      propertyList_(std::move(propertyList)),
      stream_(device_->openStream((properties & CL_QUEUE_PROFILING_ENABLE) != 0)) {
  if (auto* checker = checker::HostChecker::active())
    trace_ = checker->addQueue((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0);
}

void Queue::add(const std::shared_ptr<Command>& command, const EventList& waitList) {
  for (const auto& event : waitList) command->dependOn(*event, /*sharesFailure=*/true);

  const std::lock_guard lock(mutex_);
  if (barrier_) command->dependOn(*barrier_, /*sharesFailure=*/false);
  if (command->waitsForAll(waitList)) {
    for (const auto& [key, earlier] : loose_) command->dependOn(*earlier, /*sharesFailure=*/false);
    loose_.clear();
  }
  if (command->isBarrier() || !(properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    barrier_ = command;
  } else {
    loose_.emplace(command.get(), command);
  }
}

void Queue::forget(const Command& finished) {
  const std::lock_guard lock(mutex_);
  if (barrier_.get() == &finished) barrier_.reset();
  loose_.erase(&finished);
}

void Queue::flush() const {
  if (stream_) stream_->flush();
  if (trace_) checker::HostChecker::active()->flush(*trace_);
}

void Queue::finish() {
  flush();
  checker::HostChecker* checker = checker::HostChecker::active();
  const auto last = checker ? checker->lastOf(*trace_) : std::vector<checker::TracePointer>();
  EventList unfinished;
  {
    const std::lock_guard lock(mutex_);
    if (barrier_) unfinished.push_back(barrier_);
    for (const auto& [key, command] : loose_) unfinished.push_back(command);
  }
  for (const auto& event : unfinished) event->wait();
  for (const checker::TracePointer& command : last) {
    context()->report(checker->findUnflushed(*command));
    context()->report(checker->see(*command));
  }
}

}  // namespace clarify
