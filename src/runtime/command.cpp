#include "runtime/command.hpp"

#include "runtime/queue.hpp"

namespace clarify {

Command::Command(std::shared_ptr<Queue> queue, cl_command_type type, Work work)
    : Event(queue->context(), type, CL_QUEUED),
      queue_(std::move(queue)),
      work_(std::move(work)),
      isTimed_((queue_->properties() & CL_QUEUE_PROFILING_ENABLE) != 0) {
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
  ++pending_;
  if (!event.addDependent(shared_from_this(), sharesFailure)) dependencyFinished(sharesFailure && event.status() < 0);
}

void Command::start(bool callerWaits) {
  // A sub-device keeps its work on its own cores.
  if (--pending_ == 0) submit((callerWaits || work_.isBrief) && !queue_->device()->parent());
}

void Command::dependencyFinished(bool failed) {
  if (failed) dependencyFailed_ = true;
  // Never on this thread, so that a long chain of commands does not recurse.
  if (--pending_ == 0) submit(false);
}

void Command::submit(bool onThisThread) {
  stamp(CL_PROFILING_COMMAND_SUBMIT);
  if (onThisThread) return execute();
  advance(CL_SUBMITTED);
  queue_->device()->post([self = shared_from_this()] { self->execute(); });
}

void Command::execute() {
  cl_int outcome = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (!dependencyFailed_) {
    advance(CL_RUNNING);
    stamp(CL_PROFILING_COMMAND_START);
    try {
      work_.run();
      outcome = CL_COMPLETE;
    } catch (const std::exception&) {
      const Report report = reportOfCurrentException();
      context()->report(report);
      outcome = report.code;
    }
    stamp(CL_PROFILING_COMMAND_END);
  }
  if (trace()) {
    context()->report(
        checker::HostChecker::active()->finish(trace(), outcome == CL_COMPLETE ? work_.effects.get() : nullptr));
  }
  // Whoever sees the command finished must find its objects already let go.
  work_ = {};
  advance(outcome);
  queue_->forget(*this);
}

}  // namespace clarify
