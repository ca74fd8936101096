#include "runtime/command.hpp"

#include <utility>

#include "runtime/coherence.hpp"
#include "runtime/driver_svm.hpp"
#include "runtime/host_execution.hpp"
#include "runtime/operation_record.hpp"
#include "runtime/queue.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify {

Command::Command(std::shared_ptr<Queue> queue, cl_command_type type)
    : Event(queue->context(), type, CL_QUEUED),
      queue_(std::move(queue)),
      isTimed_((queue_->properties() & CL_QUEUE_PROFILING_ENABLE) != 0),
      mayHandOver_(queue_->stream() != nullptr) {}

Command::Command(std::shared_ptr<Queue> queue, std::shared_ptr<const Operation> operation, bool returnsEvent)
    : Command(std::move(queue), operation->type) {
  returnsEvent_ = returnsEvent;
  operation_ = std::move(operation);
  if (const auto* launch = operation_->as<Launch>()) launch_ = queue_->device()->prepareLaunch(*launch);
  recordTime(CL_PROFILING_COMMAND_QUEUED);
}

bool Command::isBrief() const { return launch_ ? launch_->isBrief() : isBriefOnHost(*operation_); }

cl_ulong Command::time(cl_profiling_info moment) const {
  const Command& source = first_ && moment != CL_PROFILING_COMMAND_END ? *first_ : *this;
  const size_t index = moment - CL_PROFILING_COMMAND_QUEUED;
  if (!source.askTimes_) return source.times_.at(index);
  const cl_ulong inDriver = source.timesInDriver_.get(std::cref(source.askTimes_)).at(index);
  return moment == CL_PROFILING_COMMAND_QUEUED ? std::min(source.times_[0], inDriver) : inDriver;
}

void Command::recordTime(cl_profiling_info moment) {
  if (isTimed_ || ticket_.entry) times_.at(moment - CL_PROFILING_COMMAND_QUEUED) = currentTime();
}

void Command::announceStart() {
  if (!std::exchange(hasStarted_, true)) context()->notify(&Observer::commandStarted, id(), *operation_);
}

void Command::dependOn(Event& event, bool sharesFailure) {
  const bool followsInDriver = mayHandOver_ && event.queue() && event.queue()->device() == queue_->device() &&
                               !isIsolated_ && !static_cast<Command&>(event).isIsolated_;
  if (followsInDriver) predecessors_.push_back({static_cast<Command&>(event).self(), sharesFailure});
  if (followsInDriver && event.isHandedOver()) {
    if (sharesFailure && event.status() < 0) failure_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return;
  }
  ++pending_;
  if (!event.addDependent({self(), sharesFailure, followsInDriver}))
    dependencyFinished(sharesFailure && event.status() < 0);
}

void Command::start(bool callerWaits) {
  // If only this call is left, no other thread can change the count.
  if (pending_ != 1 && pending_.fetch_sub(1) != 1) return;
  if (mayHandOver_) return handOver(callerWaits, /*isInEnqueueCall=*/true);
  // A sub-device keeps its work on its own cores.
  submit((callerWaits || isBrief()) && !queue_->device()->parent() ? Thread::ThisOne : Thread::Any);
}

void Command::dependencyFinished(bool failed, bool endsTask) {
  if (failed) failure_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (--pending_ != 0) return;
  // It never runs inside this call, so that a long chain of commands does not recurse.
  if (!mayHandOver_) return submit(endsTask ? Thread::ThisOneNext : Thread::Any);
  queue_->device()->executor().post(
      [self = self()] { self->handOver(/*callerWaits=*/false, /*isInEnqueueCall=*/false); });
}

void Command::handOver(bool callerWaits, bool isInEnqueueCall) {
  mayHandOver_ = false;
  const std::vector<Stream::Predecessor> predecessors = std::move(predecessors_);
  // The stream may finish the command before it returns.
  const std::shared_ptr<const Operation> operation = operation_;
  std::exception_ptr refusal;
  record::CommandEntry* entry = nullptr;
  try {
    Stream& stream = *queue_->stream();
    if (failure_ == CL_SUCCESS) {
      announceStart();
      entry = recordOperation(*operation, static_cast<uint64_t>(id()), record::CommandEntry::State::Submitted);
      std::unique_lock turn = takeTurn();
      if (stream.trySubmit(self(), *operation, predecessors)) return turn = {}, noteHandover(stream);
    }
  } catch (const std::exception&) {
    wasRefused_ = isInEnqueueCall;
    if (wasRefused_) refusal = std::current_exception();
    failure_ = wasRefused_ ? reportOfCurrentException().code : reportFailure(*operation);
  }
  if (entry) entry->state = record::CommandEntry::State::Empty;
  // Even a command that fails keeps its place, since later ones rely on it to wait for the earlier ones.
  pending_ = 1;
  const bool awaitsRefusal = isInEnqueueCall && !refusal && launch_ && launch_->mayBeRefused();
  for (const auto& [command, sharesFailure] : predecessors) {
    if (callerWaits || awaitsRefusal) command->block();
    dependOn(*command, sharesFailure);
  }
  if (--pending_ == 0) {
    if (awaitsRefusal) {
      recordTime(CL_PROFILING_COMMAND_SUBMIT);
      refusal = execute(/*endsTask=*/false, isInEnqueueCall);
    } else {
      submit(callerWaits || isBrief() ? Thread::ThisOne : Thread::Any);
    }
  }
  if (refusal) std::rethrow_exception(refusal);
}

void Command::submit(Thread thread) {
  recordTime(CL_PROFILING_COMMAND_SUBMIT);
  if (thread == Thread::ThisOne) return static_cast<void>(execute(/*endsTask=*/false));
  if (returnsEvent_) advance(CL_SUBMITTED);
  Executor& executor = queue_->device()->executor();
  std::function<void()> task = [self = self()] { self->execute(/*endsTask=*/true); };
  thread == Thread::ThisOneNext ? executor.postSuccessor(std::move(task)) : executor.post(std::move(task));
}

std::shared_ptr<const checker::LaunchRecord> Command::run() {
  const record::Running running(
      recordOperation(*operation_, static_cast<uint64_t>(id()), record::CommandEntry::State::Running));
  std::vector<std::shared_ptr<void>> loans;
  if (context()->isBridged() && !context()->svm().isUnused() && !(launch_ && launch_->movesItsData())) {
    loans = borrowDriverSvm(*operation_);
    passOnMapping(*operation_, context()->svm());
  }
  for (const std::shared_ptr<Observer>& observer : context()->observers()) {
    if (observer->takeOver(id(), *operation_)) return nullptr;
  }
  if (launch_) return launch_->run();
  runOnHost(*operation_, queue_->device()->executor());
  return nullptr;
}

/// A function of the application's may enqueue commands and wait for them.
std::unique_lock<std::recursive_mutex> Command::takeTurn() const {
  const auto& turns = queue_->device()->options().turns;
  if (!turns || !context()->isBridged() || operation_->as<HostTask>()) return {};
  return std::unique_lock(*turns);
}

std::exception_ptr Command::execute(bool endsTask, bool isInEnqueueCall) {
  std::exception_ptr refusal;
  cl_int outcome = failure_;
  std::shared_ptr<const checker::LaunchRecord> record;
  if (outcome == CL_SUCCESS) {
    // Only the application can tell the states before the end apart.
    if (returnsEvent_) advance(CL_RUNNING);
    try {
      const auto onHost = [](Memory& /*root*/) { return nullptr; };
      announceStart();
      recordTime(CL_PROFILING_COMMAND_START);
      if (ticket_.entry) timekeeperOf(*context())->commandStarted(ticket_, times_[2]);
      const bool movesData = context()->isBridged() && !(launch_ && launch_->movesItsData());
      const std::unique_lock turn = takeTurn();
      if (movesData) fetchInputs(*operation_, onHost);
      record = run();
      if (movesData) invalidateOtherCopies(*operation_, onHost);
    } catch (const std::exception&) {
      wasRefused_ = isInEnqueueCall;
      if (wasRefused_) refusal = std::current_exception();
      outcome = wasRefused_ ? reportOfCurrentException().code : reportFailure(*operation_);
    }
    recordTime(CL_PROFILING_COMMAND_END);
  }
  finish(outcome, record.get(), endsTask);
  return refusal;
}

cl_int Command::reportFailure(const Operation& operation) const {
  Report report = reportOfCurrentException();
  if (const auto* launch = operation.as<Launch>()) rules::nameLaunchedKernel(report, launch->kernel.name);
  context()->report(report);
  return report.code;
}

void Command::finishInStream(cl_int outcome, std::function<Times()> askTimes) {
  askTimes_ = std::move(askTimes);
  record::noteSettled(static_cast<uint64_t>(id()) + 1);
  finish(outcome, nullptr, /*endsTask=*/false);
}

void Command::finish(cl_int outcome, const checker::LaunchRecord* record, bool endsTask) {
  if (ticket_.entry) {
    timekeeperOf(*context())->commandEnded(ticket_, outcome, times_[3]);
    ticket_.entry.reset();
  }
  const Reports findings =
      launch_ && outcome == CL_COMPLETE && context()->isObserved() ? launch_->takeFindings() : Reports();
  for (const Report& finding : findings) context()->report(asFindingOf(operation_->origin, finding));
  context()->notify(&Observer::commandFinished, FinishedCommand{id(), *operation_, outcome, record, findings});
  if (outcome < 0 && outcome != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && !wasRefused_)
    queue_->noteFailure(outcome);
  // Whoever sees the command finished must find that it no longer holds its memory objects.
  launch_.reset();
  operation_.reset();
  advance(outcome, endsTask);
  queue_->forget(*this);
}

}  // namespace clarify
