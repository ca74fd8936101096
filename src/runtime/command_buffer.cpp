#include "runtime/command_buffer.hpp"

#include "rules/command_buffers.hpp"

namespace clarify {

CommandBuffer::CommandBuffer(std::shared_ptr<Queue> queue, std::vector<cl_properties> properties)
    : Object(kKind, queue->context()), queue_(std::move(queue)), properties_(std::move(properties)) {
  addStep({});
}

void CommandBuffer::checkIsRecordingLocked() const {
  if (isFinalized_) rules::alreadyFinalized(finalizedBy_).raise();
}

void CommandBuffer::checkIsRecording() const {
  const std::lock_guard lock(mutex_);
  checkIsRecordingLocked();
}

std::vector<size_t> CommandBuffer::stepsOf(std::span<const cl_sync_point_khr> syncPoints) const {
  const std::lock_guard lock(mutex_);
  std::vector<size_t> steps;
  for (const cl_sync_point_khr syncPoint : syncPoints) {
    const auto found = syncPoints_.find(syncPoint);
    if (found == syncPoints_.end()) rules::unknownSyncPoint(steps.size(), syncPoint, syncPoints_.size()).raise();
    steps.push_back(found->second);
  }
  return steps;
}

size_t CommandBuffer::addStep(Step step) {
  for (const size_t earlier : step.awaited) unawaited_.erase(earlier);
  steps_.push_back(std::move(step));
  return *unawaited_.insert(steps_.size() - 1).first;
}

void CommandBuffer::record(std::shared_ptr<Operation> operation, std::vector<size_t> awaited,
                           std::optional<cl_sync_point_khr> syncPoint) {
  const std::lock_guard lock(mutex_);
  checkIsRecordingLocked();
  const bool isBarrier = operation->isBarrier();
  if (isBarrier && awaited.empty()) awaited.assign(unawaited_.begin(), unawaited_.end());
  if (std::ranges::count(awaited, lastBarrier_) == 0) awaited.push_back(lastBarrier_);
  // A recorded barrier must not hold back the queue's other commands.
  if (isBarrier) operation->type = CL_COMMAND_COMMAND_BUFFER_KHR;
  const size_t position = addStep({std::move(operation), std::move(awaited)});
  if (isBarrier || !queue_->isOutOfOrder()) lastBarrier_ = position;
  if (syncPoint) syncPoints_[*syncPoint] = position;
}

void CommandBuffer::finalize(const Origin& call) {
  const std::lock_guard lock(mutex_);
  checkIsRecordingLocked();
  addStep({.awaited = {unawaited_.begin(), unawaited_.end()}});
  finalizedBy_ = call;
  isFinalized_ = true;
}

}  // namespace clarify
