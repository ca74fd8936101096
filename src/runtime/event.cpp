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

cl_int Event::wait() {
  if (trace_) waitChecked();
  if (!spinUntil([&] { return isFinished(); })) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return isFinished(); });
  }
  return tell(status());
}

void Event::addCallback(cl_int trigger, Callback callback) {
  hadCallbacks_ = true;
  std::unique_lock lock(mutex_);
  const cl_int now = status();
  if (now > trigger) return callbacks_.push_back({trigger, std::move(callback)});
  lock.unlock();
  callback(tell(now < 0 ? now : trigger));
}

bool Event::addDependent(std::shared_ptr<Command> command, bool sharesFailure) {
  const std::lock_guard lock(mutex_);
  if (isFinished()) return false;
  dependents_.push_back({std::move(command), sharesFailure});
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
  for (const auto& [command, sharesFailure] : dependents) command->dependencyFinished(sharesFailure && status < 0);
  dependents.clear();
  for (const auto& [trigger, callback] : due) callback(tell(status < 0 ? status : trigger));
  return true;
}

}  // namespace clarify
