#include "devices/bridge/driver_queue.hpp"

#include <numeric>
#include <utility>

#include "runtime/queue.hpp"
#include "runtime/timekeeper.hpp"
#include "support/threads.hpp"

namespace clarify::bridge {
namespace {

/// The driver is asked about one event in so many.
constexpr size_t kEventStride = 32;
/// The sending thread finishes this many commands at a time. The allocator keeps about as many blocks of a size at
/// hand.
constexpr size_t kSmallBatch = 6;

}  // namespace

DriverQueue::DriverQueue(std::shared_ptr<Session> session, bool isTimed, std::span<const cl_queue_properties> hints)
    : session_(std::move(session)), cl_(session_->cl()), queue_(session_->createQueue(isTimed, hints)) {}

std::vector<Shared<cl_event>> DriverQueue::eventsToAwait(std::span<const Predecessor> predecessors) {
  std::vector<Shared<cl_event>> events;
  for (const Predecessor& predecessor : predecessors) {
    auto& other = static_cast<DriverQueue&>(*predecessor.command->queue()->stream());
    if (&other == this) continue;
    // A predecessor on another queue came from a wait list, so the application has its event.
    if (Shared<cl_event> event = other.eventOf(*predecessor.command)) events.push_back(std::move(event));
    other.flush();
  }
  return events;
}

/// This queue refers to the command, and so does the runtime's queue or the command that is being sent.
bool DriverQueue::judgeLastEvent(const SentCommand& last) {
  const bool isKept = last.command.use_count() > 2 || isWatchedClosely_;
  releasedInARow_.store(isKept ? 0 : releasedInARow_ + 1, std::memory_order_relaxed);
  return isKept;
}

bool DriverQueue::needsEvent(const Command& command) const {
  constexpr unsigned kConvincing = 4;
  // An event now and then tells that the commands before it have ended.
  return command.returnsEvent() && (releasedInARow_ < kConvincing || releasedInARow_ % kEventStride == 0 ||
                                    command.isTimed() || command.context()->isObserved());
}

cl_int DriverQueue::send(SentCommand& sent, std::span<const Shared<cl_event>> awaited, const Enqueue& enqueue) {
  if (const SentCommand* last = unmarked_; last && judgeLastEvent(*last)) markLast();
  std::vector<cl_event> waitList(awaited.size());
  std::ranges::transform(awaited, waitList.begin(), &Shared<cl_event>::get);
  cl_event event = nullptr;
  const auto held = session_->lock();
  std::shared_ptr<timeline::Entry>& entry = sent.command->ticket().entry;
  if (sent.command->isTimed() || entry) sent.sentAt = currentTime();
  const bool getsEvent = needsEvent(*sent.command);
  if (entry && !getsEvent &&
      timekeeperOf(*sent.command->context())->estimates(*entry, *sent.command->queue()->device()))
    entry.reset();
  const cl_int code = enqueue({queue_.get(), static_cast<cl_uint>(waitList.size()),
                               waitList.empty() ? nullptr : waitList.data(), getsEvent || entry ? &event : nullptr});
  if (code == CL_SUCCESS && getsEvent) sent.event = session_->own(event, cl_.clReleaseEvent);
  if (code == CL_SUCCESS && entry) {
    if (sent.event) cl_.clRetainEvent(event);
    timekeeperOf(*sent.command->context())->commandSent(std::move(entry), {cl_, event, sent.sentAt, queue_});
  }
  needsFlush_ = true;
  return code;
}

cl_int DriverQueue::sendJoined(const Enqueue& enqueue) {
  noteSender();
  const auto held = session_->lock();
  needsFlush_ = true;
  return enqueue({queue_.get(), 0, nullptr, nullptr});
}

void DriverQueue::noteSender() {
  wasUsed_.store(true, std::memory_order_relaxed);
  const std::thread::id first = firstSender_;
  if (first == std::thread::id()) {
    firstSender_ = std::this_thread::get_id();
  } else if (first != std::this_thread::get_id()) {
    hasOtherSender_.store(true, std::memory_order_relaxed);
  }
}

void DriverQueue::track(SentCommand sent, bool isLaunch) {
  noteSender();
  const std::lock_guard lock(mutex_);
  if (!isMonitored_) startThread("clarify-monitor", [self = shared_from_this()] { self->monitor(); });
  isMonitored_ = true;
  if (const SentCommand* last = lastSent(); last && last->event && last->command->returnsEvent()) judgeLastEvent(*last);
  SentCommand& kept = sent_.emplace_back(std::move(sent));
  const bool returnsEvent = kept.command->returnsEvent();
  joinable_ = isLaunch && !returnsEvent ? &kept : nullptr;
  unmarked_.store(returnsEvent && !kept.event ? &kept : nullptr, std::memory_order_release);
  if (!returnsEvent || sent_.size() < 2 * kEventStride) return;
  const size_t period = sent_.front().outcome ? kSmallBatch - 1 : kEventStride / 4;
  if (++eventsSent_ % period == 0 && tidying_ == Tidying::None)
    tidying_.store(Tidying::Events, std::memory_order_relaxed);
}

void DriverQueue::flush() {
  const auto held = session_->lock();
  if (std::exchange(needsFlush_, false)) cl_.clFlush(queue_.get());
}

Shared<cl_event> DriverQueue::eventOf(const Command& command) {
  {
    const std::lock_guard lock(mutex_);
    const SentCommand* sent = lastSent();
    if (sent && sent->command.get() != &command) {
      for (size_t i = index_.size(); i < sent_.size(); ++i) index_.emplace(sent_[i].command.get(), &sent_[i]);
      const auto found = index_.find(&command);
      sent = found == index_.end() ? nullptr : found->second;
    }
    if (!sent || sent->event || sent->outcome) return sent ? sent->event : nullptr;
  }
  releasedInARow_ = 0;
  return eventAfterAll();
}

Shared<cl_event> DriverQueue::firstEvent() {
  const std::lock_guard lock(mutex_);
  const size_t count = countUpToKnownEnd(1);
  return count == 0 ? nullptr : sent_[count - 1].event;
}

size_t DriverQueue::countUpToKnownEnd(size_t wanted) const {
  size_t count = 0;
  for (size_t i = 0; i < sent_.size() && count < wanted; ++i) {
    if (sent_[i].event || sent_[i].outcome) count = i + 1;
  }
  return count;
}

Shared<cl_event> DriverQueue::eventAfterAll() {
  const auto sending = lockSending();
  return markLast();
}

Shared<cl_event> DriverQueue::markLast() {
  unmarked_ = joinable_ = nullptr;
  if (const std::lock_guard lock(mutex_); !lastSent() || lastSent()->event || lastSent()->outcome)
    return lastSent() ? lastSent()->event : nullptr;
  cl_event handle = nullptr;
  auto held = session_->lock();
  const cl_int code = cl_.clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &handle);
  needsFlush_ = true;
  held.unlock();
  // A command cannot be taken as finished without an event or an outcome, so the last one is still the same.
  const std::lock_guard lock(mutex_);
  if (code == CL_SUCCESS) {
    lastSent()->event = session_->own(handle, cl_.clReleaseEvent);
  } else {
    lastSent()->outcome = code;
  }
  return lastSent()->event;
}

bool DriverQueue::isUsedByOneThreadAlone() {
  return !isWatchedClosely_ && !hasOtherSender_ && firstSender_ == std::this_thread::get_id();
}

void DriverQueue::finishAll() {
  const auto sending = lockSending();
  unmarked_ = joinable_ = nullptr;
  flush();
  const cl_int code = cl_.clFinish(queue_.get());
  const std::lock_guard lock(mutex_);
  if (lastSent() && !lastSent()->event) lastSent()->outcome = code;
}

/// The session is not locked during the wait. A driver that runs commands on the calling thread does so in the flush.
void DriverQueue::waitFor(const Shared<cl_event>& event) {
  flush();
  cl_event handle = event.get();
  if (handle) cl_.clWaitForEvents(1, &handle);
}

void DriverQueue::await(const Command& command) {
  const auto self = shared_from_this();
  if (command.returnsEvent()) {
    waitFor(eventOf(command));
  } else {
    // clFinish is cheaper than a marker, but nothing can be sent or be noticed to finish while it lasts.
    isUsedByOneThreadAlone() ? finishAll() : waitFor(eventAfterAll());
  }
  finishEnded(SIZE_MAX, &command);
}

void DriverQueue::watchClosely() {
  const std::lock_guard lock(mutex_);
  if (!sent_.empty() && !isWatchedClosely_.exchange(true)) wakeMonitor_.notify_one();
}

cl_int DriverQueue::statusOf(const SentCommand& sent, std::unique_lock<std::mutex>& lock) const {
  cl_int status = sent.outcome.value_or(CL_QUEUED);
  cl_event event = sent.event.get();
  if (!event) return status;
  // Only the polling thread removes commands, so this one stays.
  lock.unlock();
  auto held = session_->lock();
  const cl_int code = cl_.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  held.unlock();
  lock.lock();
  return code == CL_SUCCESS ? status : code;
}

/// Gives the first commands their outcome, if they have ended. A busy driver takes a third as long for a query as for a
/// launch, so a later command is tried first. Its success stands for theirs.
void DriverQueue::askAboutFirst(std::unique_lock<std::mutex>& lock, bool isThorough, const Command* awaited) {
  const auto isAwaited = [&](const SentCommand& sent) { return sent.command.get() == awaited; };
  size_t count = countUpToKnownEnd(awaited ? std::ranges::find_if(sent_, isAwaited) - sent_.begin() + 1 : kEventStride);
  if (count == 0) return;
  cl_int status = statusOf(sent_[count - 1], lock);
  if (const size_t fewest = countUpToKnownEnd(1);
      fewest < count && (status < CL_COMPLETE || (status > CL_COMPLETE && isThorough))) {
    count = fewest;
    status = statusOf(sent_[count - 1], lock);
  }
  if (status <= CL_COMPLETE) std::for_each_n(sent_.begin(), count, [&](SentCommand& sent) { sent.outcome = status; });
}

/// Removes the first commands, if they have ended. They have the same outcome.
std::vector<DriverQueue::SentCommand> DriverQueue::takeFinished(size_t most, const Command* awaited) {
  std::vector<SentCommand> finished;
  std::unique_lock lock(mutex_);
  if (!sent_.empty() && !sent_.front().outcome) askAboutFirst(lock, /*isThorough=*/most == SIZE_MAX, awaited);
  const std::optional<cl_int> outcome = sent_.empty() ? std::nullopt : sent_.front().outcome;
  if (!outcome) return finished;
  finished.reserve(std::min(sent_.size(), kSmallBatch));
  for (; finished.size() < most && !sent_.empty() && sent_.front().outcome == outcome; sent_.pop_front()) {
    if (!index_.empty()) index_.erase(sent_.front().command.get());
    finished.push_back(std::move(sent_.front()));
  }
  if (sent_.empty() && isWatchedClosely_) isWatchedClosely_ = false;
  return finished;
}

std::function<Command::Times()> DriverQueue::timesOf(SentCommand& sent) const {
  if (sent.outcome != CL_COMPLETE || !sent.command->isTimed() || !sent.command->returnsEvent()) return nullptr;
  // The event keeps the session alive.
  return [&session = *session_, event = std::move(sent.event), sentAt = sent.sentAt] {
    const auto held = session.lock();
    Command::Times times{};
    for (cl_uint i = 0; i < times.size(); ++i)
      times[i] =
          vendor::ask<cl_ulong>(session.cl().clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_QUEUED + i);
    // Some drivers leave out times of a marker.
    const cl_ulong offset = times[0] == 0 ? sentAt : session.clockOffset(times[0], sentAt);
    if (times[0] == 0) times = {};
    std::inclusive_scan(times.begin(), times.end(), times.begin(), std::ranges::max);
    for (cl_ulong& time : times) time += offset;
    return times;
  };
}

bool DriverQueue::finishEnded(size_t most, const Command* awaited) {
  // One thread at a time, so that commands finish in order. No lock is held for their callbacks.
  if (isPolling_.exchange(true)) return false;
  size_t count = 0;
  while (count < most && !(awaited && awaited->isFinished())) {
    std::vector<SentCommand> finished = takeFinished(most - count, awaited);
    if (finished.empty()) break;
    const cl_int outcome = *finished.back().outcome;
    if (outcome < 0) finished.back().command->context()->report(session_->failure("a command", outcome).report());
    for (SentCommand& sent : finished) {
      sent.kept.clear();
      sent.command->finishInStream(outcome, timesOf(sent));
    }
    count += finished.size();
  }
  isPolling_.store(false, std::memory_order_release);
  return count != 0;
}

void DriverQueue::poll() {
  const auto self = shared_from_this();
  if (unmarked_) eventAfterAll();
  flush();
  finishEnded(SIZE_MAX);
}

void DriverQueue::tidy() {
  // The application may hold a lock while it enqueues, and take the same in a callback.
  if (hasDestructorCallbacks || isWatchedClosely_) return;
  const bool isForMonitor = tidying_.exchange(Tidying::None) == Tidying::All;
  const bool driverIsAtWork = finishEnded(isForMonitor ? SIZE_MAX : kSmallBatch);
  if (!isForMonitor) return;
  eventAfterAll();
  if (!driverIsAtWork) flush();
}

/// A thread that waits in a driver usually spins, and waking one costs as much as a launch. So this one only looks now
/// and then unless it is asked to watch closely, and it ends when the queue has been idle for a while.
void DriverQueue::monitor() {
  constexpr std::chrono::milliseconds kPeriod{2};
  constexpr int kIdlePeriods = 50;
  for (int idle = 0;;) {
    std::unique_lock lock(mutex_);
    const bool isWatchedClosely = wakeMonitor_.wait_for(lock, kPeriod, [&] { return isWatchedClosely_.load(); });
    const bool wasUsed = wasUsed_.exchange(false);
    idle = wasUsed || !sent_.empty() ? 0 : idle + 1;
    isMonitored_ = idle < kIdlePeriods;
    if (!isMonitored_ || Session::isExiting()) return;
    const bool isLeftToSender = wasUsed && !isWatchedClosely && !sent_.empty() && tidying_ != Tidying::All;
    tidying_ = isLeftToSender ? Tidying::All : Tidying::None;
    if (isLeftToSender || sent_.empty()) continue;
    lock.unlock();
    eventAfterAll();
    if (isWatchedClosely) waitFor(firstEvent());
    poll();
  }
}

}  // namespace clarify::bridge
