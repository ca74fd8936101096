#include "observers/timeline/driver_times.hpp"

#include <thread>
#include <utility>

#include "support/threads.hpp"

namespace clarify::timeline {
namespace {

cl_int statusOf(const SentToDriver& sent) {
  cl_int status = CL_COMPLETE;
  const cl_int code =
      sent.driver.clGetEventInfo(sent.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return code == CL_SUCCESS ? status : code;
}

/// Zero if the driver does not tell.
cl_ulong timeOf(const SentToDriver& sent, cl_profiling_info moment) {
  cl_ulong time = 0;
  return sent.driver.clGetEventProfilingInfo(sent.event, moment, sizeof time, &time, nullptr) == CL_SUCCESS ? time : 0;
}

}  // namespace

void DeviceClock::noteMoment(cl_ulong deviceTime, cl_ulong earliest, cl_ulong latest) {
  // The clocks may be any distance apart, so the offset wraps around.
  offset_ = (offset_ ? std::max(std::min(toHost(deviceTime), latest), earliest) : earliest) - deviceTime;
}

void DriverTimes::add(std::shared_ptr<Entry> entry, SentToDriver sent) {
  // If the thread falls this far behind, the application helps it.
  constexpr size_t kMostArrived = 16384;
  auto pending = std::make_unique<Pending>(Pending{std::move(entry), std::move(sent), currentTime()});
  std::unique_lock lock(mutex_);
  arrived_.push_back(std::move(pending));
  ++count_;
  if (!std::exchange(isWatched_, true)) {
    try {
      startThread("clarify-times", [this] { watch(); });
    } catch (const std::system_error&) {
      return;  // The application's own threads still collect, here and when they wait or exit.
    }
  }
  const bool isBehind = arrived_.size() >= kMostArrived;
  lock.unlock();
  if (isBehind) collect();
}

/// It ends when there has been nothing to do for a while.
void DriverTimes::watch() {
  constexpr std::chrono::milliseconds kPeriod{4};
  constexpr int kIdlePeriods = 50;
  for (int idle = 0;;) {
    std::this_thread::sleep_for(kPeriod);
    idle = count_ == 0 ? idle + 1 : 0;
    const std::lock_guard watching(watching_);
    if (hasStopped_) return;
    collect();
    const std::lock_guard lock(mutex_);
    isWatched_ = idle < kIdlePeriods || count_ != 0;
    if (!isWatched_) return;
  }
}

void DriverTimes::stop() {
  const std::lock_guard watching(watching_);
  hasStopped_ = true;
  collect();
}

void DriverTimes::collectAfterWait() {
  if (count_ == 0) return;
  const cl_ulong now = currentTime();
  if (!afterWaits_.allows(now)) return;
  collect();
  afterWaits_.pay(now, currentTime() - now);
}

void DriverTimes::collect() {
  if (count_ == 0) return;
  Pendings finished;
  {
    const std::lock_guard collecting(collecting_);
    Pendings arrived;
    if (const std::lock_guard lock(mutex_); !arrived_.empty()) arrived.swap(arrived_);
    for (std::unique_ptr<Pending>& pending : arrived) queues_[pending->entry->queue].push_back(std::move(pending));
    for (auto& [number, queue] : queues_) takeFinished(queue, finished);
    std::erase_if(queues_, [](const auto& queue) { return queue.second.empty(); });
    count_ -= finished.size();
  }
  // A release may call the application back, so no lock is held that its calls would take.
  for (const std::unique_ptr<Pending>& pending : finished) pending->sent.driver.clReleaseEvent(pending->sent.event);
}

void DriverTimes::takeFinished(Pendings& queue, Pendings& finished) {
  constexpr size_t kMostMisses = 64;
  constexpr cl_ulong kClockPeriod = 1'000'000;
  const auto hasFinished = [](const std::unique_ptr<Pending>& one) { return statusOf(one->sent) <= CL_COMPLETE; };
  Pendings ended;
  if (queue.front()->entry->isOutOfOrder) {
    // Those that have not finished go to the back, so that each gets its turn.
    for (size_t left = queue.size(), misses = 0; left != 0 && misses < kMostMisses; --left) {
      const bool isDone = hasFinished(queue.front());
      misses += !isDone;
      (isDone ? ended : queue).push_back(std::move(queue.front()));
      queue.pop_front();
    }
  } else {
    const auto end = hasFinished(queue.back()) ? queue.end() : std::ranges::partition_point(queue, hasFinished);
    std::move(queue.begin(), end, std::back_inserter(ended));
    queue.erase(queue.begin(), end);
  }
  const cl_ulong seenAt = currentTime();
  cl_ulong clockIsDue = 0;
  for (std::unique_ptr<Pending>& pending : ended) {
    const bool setsClock = pending->takenAt >= clockIsDue;
    // The commands of several threads may have reached the driver in another order than they came here.
    if (!complete(*pending, setsClock, seenAt)) {
      queue.push_front(std::move(pending));
      continue;
    }
    if (setsClock && pending->entry->ended != 0) clockIsDue = pending->takenAt + kClockPeriod;
    finished.push_back(std::move(pending));
  }
}

bool DriverTimes::complete(const Pending& pending, bool setsClock, cl_ulong seenAt) {
  Entry& entry = *pending.entry;
  const SentToDriver& sent = pending.sent;
  const cl_ulong start = timeOf(sent, CL_PROFILING_COMMAND_START);
  const cl_ulong end = start == 0 ? 0 : timeOf(sent, CL_PROFILING_COMMAND_END);
  if (start == 0 || end < start) {
    const cl_int status = statusOf(sent);
    entry.hasFailed = status < 0;
    return status <= CL_COMPLETE;
  }
  DeviceClock& clock = clocks_[entry.device];
  if (const cl_ulong queued = setsClock ? timeOf(sent, CL_PROFILING_COMMAND_QUEUED) : 0)
    clock.noteMoment(queued, sent.sentAt, pending.takenAt);
  clock.noteMoment(start, sent.sentAt, seenAt - std::min(end - start, seenAt));
  entry.started = clock.toHost(start);
  entry.ended = clock.toHost(end);
  if (entry.isSample) sampler_.noteTimed(entry);
  return true;
}

bool DriverTimes::holds(cl_event event) {
  const auto isIn = [&](const Pendings& all) {
    return std::any_of(all.rbegin(), all.rend(), [&](const auto& pending) { return pending->sent.event == event; });
  };
  const std::lock_guard collecting(collecting_);
  const std::lock_guard lock(mutex_);
  return isIn(arrived_) || std::ranges::any_of(queues_, [&](const auto& queue) { return isIn(queue.second); });
}

}  // namespace clarify::timeline
