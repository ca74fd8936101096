#pragma once

#include <set>

#include "report/newer_opencl.hpp"
#include "runtime/queue.hpp"

namespace clarify {

/// Operations that are recorded once and enqueued any number of times. It keeps their order as a graph, so it runs the
/// same in a queue of either kind.
class CommandBuffer final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::CommandBuffer;

  CommandBuffer(std::shared_ptr<Queue> queue, std::vector<cl_properties> properties);

  const std::shared_ptr<Queue>& queue() const { return queue_; }
  const std::vector<cl_properties>& properties() const { return properties_; }
  bool isFinalized() const { return isFinalized_; }

  /// Throws a Refusal once it is finalised, as `record` and `finalize` do.
  void checkIsRecording() const;
  /// Gives the positions of the steps that those sync points name. Throws a Refusal.
  std::vector<size_t> stepsOf(std::span<const cl_sync_point_khr> syncPoints) const;
  /// Adds a step that waits for those, and for what the order of the queue demands.
  void record(std::shared_ptr<Operation> operation, std::vector<size_t> awaited,
              std::optional<cl_sync_point_khr> syncPoint);
  void finalize(const Origin& call);

  /// Only once it is finalised. The first step and the last stand for the whole, and have no operation yet.
  const std::vector<Step>& steps() const { return steps_; }

 private:
  // These two need the mutex.
  void checkIsRecordingLocked() const;
  size_t addStep(Step step);

  std::shared_ptr<Queue> queue_;
  std::vector<cl_properties> properties_;
  mutable std::mutex mutex_;
  std::vector<Step> steps_;
  std::set<size_t> unawaited_;
  size_t lastBarrier_ = 0;  ///< What every new step waits for. For an in-order queue, it is the last step.
  std::unordered_map<cl_sync_point_khr, size_t> syncPoints_;
  Origin finalizedBy_;
  std::atomic<bool> isFinalized_ = false;
};

}  // namespace clarify
