#include "runtime/command.hpp"

#include "runtime/order.hpp"
#include "runtime/queue.hpp"

namespace clarify {

Command::Command(std::shared_ptr<Queue> queue, cl_command_type type, Work work, bool isVisible)
    : Event(queue->context(), type, CL_QUEUED),
      queue_(std::move(queue)),
      work_(std::move(work)),
      isVisible_(isVisible),
      isTimed_((queue_->properties() & CL_QUEUE_PROFILING_ENABLE) != 0),
      mayHandOver_(queue_->stream() != nullptr) {
  stamp(CL_PROFILING_COMMAND_QUEUED);
}

void Command::stamp(cl_profiling_info moment) {
  if (isTimed_) times_.at(moment - CL_PROFILING_COMMAND_QUEUED) = currentTime();
}

void Command::startTrace(Origin origin, const EventList& waitList, bool isBlocking) {
  checker::HostChecker::Enqueueing facts{origin, {}, isBarrier(), waitsForAll(waitList), isBlocking};
  for (const auto& event : waitList) facts.waitList.push_back(event->trace());
  setTrace(checker::HostChecker::active()->enqueue(queue_->trace(), std::move(facts), work_.effects.get()));
  if (isBlocking) queue_->flush();
}

void Command::dependOn(Event& event, bool sharesFailure) {
  const bool followsInDriver = mayHandOver_ && event.queue() && event.queue()->device() == queue_->device();
  if (followsInDriver) predecessors_.push_back({static_cast<Command&>(event).self(), sharesFailure});
  ++pending_;
  if (!event.addDependent({self(), sharesFailure, followsInDriver}))
    dependencyFinished(sharesFailure && event.status() < 0);
}

void Command::start(bool callerWaits) {
  if (--pending_ != 0) return;
  if (mayHandOver_) return handOver(callerWaits, /*isInEnqueueCall=*/true);
  // A sub-device keeps its work on its own cores.
  submit((callerWaits || work_.isBrief) && !queue_->device()->parent());
}

void Command::dependencyFinished(bool failed) {
  if (failed) failure_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (--pending_ != 0) return;
  // Never on this thread, so that a long chain of commands does not recurse.
  if (!mayHandOver_) return submit(false);
  queue_->device()->post([self = self()] {
    try {
      self->handOver(/*callerWaits=*/false, /*isInEnqueueCall=*/false);
    } catch (const std::exception&) {
      self->reportFailure();
    }
  });
}

void Command::handOver(bool callerWaits, bool isInEnqueueCall) {
  mayHandOver_ = false;
  const std::vector<Stream::Predecessor> predecessors = std::move(predecessors_);
  const std::shared_ptr<const Order> order = work_.order;
  std::exception_ptr refusal;
  try {
    Stream& stream = *queue_->stream();
    if (failure_ == CL_SUCCESS && stream.take(self(), order.get(), predecessors)) return noteHandover(stream);
  } catch (const std::exception&) {
    refusal = std::current_exception();
    failure_ = reportOfCurrentException().code;
    wasRefused_ = isInEnqueueCall;
  }
  // Even a command that fails keeps its place, since later ones rely on it to wait for the earlier ones.
  pending_ = 1;
  for (const auto& [command, sharesFailure] : predecessors) {
    if (callerWaits) command->wait();
    dependOn(*command, sharesFailure);
  }
  if (--pending_ == 0) submit(callerWaits || work_.isBrief);
  if (refusal) std::rethrow_exception(refusal);
}

void Command::submit(bool onThisThread) {
  stamp(CL_PROFILING_COMMAND_SUBMIT);
  if (onThisThread) return execute();
  advance(CL_SUBMITTED);
  queue_->device()->post([self = self()] { self->execute(); });
}

void Command::execute() {
  cl_int outcome = failure_;
  if (outcome == CL_SUCCESS) {
    advance(CL_RUNNING);
    stamp(CL_PROFILING_COMMAND_START);
    try {
      const auto onHost = [](Memory& /*root*/) { return nullptr; };
      if (work_.order) work_.order->fetch(onHost);
      queue_->device()->runShared(work_.helpers, work_.run);
      if (work_.order) work_.order->noteWrites(onHost);
    } catch (const std::exception&) {
      outcome = reportFailure();
    }
    stamp(CL_PROFILING_COMMAND_END);
  }
  finish(outcome);
}

cl_int Command::reportFailure() const {
  const Report report = reportOfCurrentException();
  context()->report(report);
  return report.code;
}

void Command::finishInStream(cl_int outcome, const std::optional<Times>& times) {
  if (times) times_ = {std::min(times_[0], (*times)[0]), (*times)[1], (*times)[2], (*times)[3]};
  finish(outcome);
}

void Command::finish(cl_int outcome) {
  if (trace()) {
    context()->report(
        checker::HostChecker::active()->finish(trace(), outcome == CL_COMPLETE ? work_.effects.get() : nullptr));
  }
  if (outcome < 0 && outcome != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && !wasRefused_)
    queue_->noteFailure(outcome);
  // Whoever sees the command finished must find its objects already let go.
  work_ = {};
  advance(outcome);
  queue_->forget(*this);
}

}  // namespace clarify
