#include "runtime/event.hpp"

#include <chrono>

#include "runtime/command.hpp"
#include "support/spin.hpp"

namespace clarify {

cl_ulong currentTime() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

cl_int Event::tell(cl_int status) const {
  if (trace_ && status <= CL_COMPLETE) context()->report(checker::HostChecker::active()->see(*trace_));
  return status;
}

void Event::waitChecked() {
  constexpr std::chrono::seconds kPatience{2};
  checker::HostChecker& checker = *checker::HostChecker::active();
  context()->report(checker.findUnflushed(*trace_));
  std::unique_lock lock(mutex_);
  if (finished_.wait_for(lock, kPatience, [&] { return isFinished(); })) return;
  lock.unlock();
  context()->report(checker.findUserEventBefore(*trace_));
}

cl_int Event::currentStatus() const {
  if (Stream* stream = stream_; stream && !isFinished()) stream->poll();
  return status();
}

void Event::watch() {
  if (isFinished()) return;
  isWatched_ = true;
  if (Stream* stream = stream_) stream->hurry();
}

void Event::noteHandover(Stream& stream) {
  advance(CL_SUBMITTED);
  std::vector<Dependent> followers;
  {
    const std::lock_guard lock(mutex_);
    stream_ = &stream;
    std::ranges::copy_if(dependents_, std::back_inserter(followers), &Dependent::followsInDriver);
    std::erase_if(dependents_, std::mem_fn(&Dependent::followsInDriver));
  }
  if (isWatched_) stream.hurry();
  for (const Dependent& follower : followers) follower.command->dependencyFinished(false);
}

cl_int Event::wait() {
  releaseDeferredCallbacks();
  if (trace_) waitChecked();
  if (Stream* stream = stream_; stream && !isFinished()) stream->await(static_cast<Command&>(*this));
  watch();
  if (!spinUntil([&] { return isFinished(); })) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return isFinished(); });
  }
  return tell(status());
}

void Event::addCallback(cl_int trigger, Callback callback) {
  hadCallbacks_ = true;
  watch();
  std::unique_lock lock(mutex_);
  const cl_int now = status();
  if (now > trigger) return callbacks_.push_back({trigger, std::move(callback)});
  lock.unlock();
  invoke(std::move(callback), now < 0 ? now : trigger);
}

void Event::invoke(Callback callback, cl_int status) {
  invokeCallback([self = shared_from_this(), callback = std::move(callback), status] { callback(self->tell(status)); });
}

bool Event::addDependent(Dependent dependent) {
  if (!dependent.followsInDriver) watch();
  const std::lock_guard lock(mutex_);
  if (isFinished() || (dependent.followsInDriver && stream_)) return false;
  dependents_.push_back(std::move(dependent));
  return true;
}

bool Event::advance(cl_int status) {
  std::vector<Dependent> dependents;
  std::vector<PendingCallback> due;
  {
    const std::lock_guard lock(mutex_);
    if (isFinished()) return false;
    status_.store(status, std::memory_order_release);
    if (isFinished()) dependents.swap(dependents_);
    const auto isDue = [&](const PendingCallback& pending) { return status <= pending.trigger; };
    std::ranges::copy_if(callbacks_, std::back_inserter(due), isDue);
    std::erase_if(callbacks_, isDue);
  }
  if (status <= CL_COMPLETE) finished_.notify_all();
  for (const Dependent& dependent : dependents)
    dependent.command->dependencyFinished(dependent.sharesFailure && status < 0);
  dependents.clear();
  for (auto& [trigger, callback] : due) invoke(std::move(callback), status < 0 ? status : trigger);
  return true;
}

}  // namespace clarify
