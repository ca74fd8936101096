#include "runtime/event.hpp"

#include "report/process_record.hpp"
#include "runtime/command.hpp"
#include "support/spin.hpp"

namespace clarify {
namespace {

/// An event's callbacks do not nest, so one is enough. It counts only while the thread is inside a callback.
thread_local EventId lastCalledBack;

}  // namespace

std::optional<EventId> eventOfRunningCallback() {
  return isInCallback(CallbackKind::Event) ? std::optional(lastCalledBack) : std::nullopt;
}

cl_ulong currentTime() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

Event::Event(std::shared_ptr<Context> context, cl_command_type type, cl_int status)
    : Object(kKind, std::move(context)), type_(type), status_(status) {
  static std::atomic<uint64_t> count;
  id_ = EventId{count.fetch_add(1, std::memory_order_relaxed)};
}

cl_int Event::showToApplication(cl_int status) const {
  if (status <= CL_COMPLETE) context()->notify(&Observer::completionSeen, id_);
  return status;
}

cl_int Event::currentStatus() const {
  if (Stream* stream = stream_; stream && !isFinished()) stream->poll();
  return status();
}

void Event::watch() {
  if (isFinished()) return;
  isWatched_ = true;
  if (Stream* stream = stream_) stream->watchClosely();
}

std::vector<Event::PendingCallback> Event::takeCallbacksDueAt(cl_int status) {
  std::vector<PendingCallback> due;
  const auto isDue = [&](const PendingCallback& pending) { return status <= pending.trigger; };
  std::ranges::copy_if(callbacks_, std::back_inserter(due), isDue);
  std::erase_if(callbacks_, isDue);
  return due;
}

void Event::noteHandover(Stream& stream) {
  std::vector<Dependent> followers;
  std::vector<PendingCallback> due;
  {
    const std::lock_guard lock(mutex_);
    if (!isFinished()) {
      status_.store(CL_SUBMITTED, std::memory_order_release);
      if (!callbacks_.empty()) due = takeCallbacksDueAt(CL_SUBMITTED);
    }
    stream_ = &stream;
    std::ranges::copy_if(dependents_, std::back_inserter(followers), &Dependent::followsInDriver);
    std::erase_if(dependents_, std::mem_fn(&Dependent::followsInDriver));
  }
  if (isWatched_) stream.watchClosely();
  for (const Dependent& follower : followers) follower.command->dependencyFinished(false);
  for (auto& [trigger, callback] : due) invoke(std::move(callback), trigger);
}

cl_int Event::wait(const char* call) {
  waitFor(call, *context(), id_, std::array{shared_from_this()});
  return status();
}

void Event::block() {
  if (Stream* stream = stream_; stream && !isFinished()) stream->await(static_cast<Command&>(*this));
  watch();
  if (spinUntil([&] { return isFinished(); })) return;
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return isFinished(); });
}

bool Event::blockUntil(std::chrono::steady_clock::time_point deadline) {
  // A command that another driver has waits for nothing outside it, and `block` is far quicker to notice its end.
  if (stream_) return true;
  watch();
  std::unique_lock lock(mutex_);
  return finished_.wait_until(lock, deadline, [&] { return isFinished(); });
}

void waitFor(const char* call, const Context& context, const HostWait& wait,
             std::span<const std::shared_ptr<Event>> events) {
  constexpr std::chrono::seconds kLongWait{2};
  std::optional<record::Waiting> waiting;
  if (!std::ranges::all_of(events, &Event::isFinished)) waiting.emplace(call);
  if (context.isObserved()) {
    context.notify(&Observer::waitBegan, wait);
    const auto deadline = std::chrono::steady_clock::now() + kLongWait;
    if (!std::ranges::all_of(events, [&](const auto& event) { return event->blockUntil(deadline); }))
      context.notify(&Observer::waitIsLong, wait);
  }
  std::ranges::for_each(events, &Event::block);
  context.notify(&Observer::waitEnded, wait);
}

void Event::addCallback(cl_int trigger, Callback callback) {
  noteCallback();
  watch();
  std::unique_lock lock(mutex_);
  const cl_int now = status();
  if (now > trigger) return callbacks_.push_back({trigger, std::move(callback)});
  lock.unlock();
  invoke(std::move(callback), now < 0 ? now : trigger);
}

void Event::invoke(Callback callback, cl_int status) {
  invokeCallback(CallbackKind::Event, [self = shared_from_this(), callback = std::move(callback), status] {
    lastCalledBack = self->id();
    callback(self->showToApplication(status));
  });
}

bool Event::addDependent(Dependent dependent) {
  if (!dependent.followsInDriver) watch();
  const std::lock_guard lock(mutex_);
  if (isFinished() || (dependent.followsInDriver && stream_)) return false;
  dependents_.push_back(std::move(dependent));
  return true;
}

bool Event::advance(cl_int status, bool endsTask) {
  std::vector<Dependent> dependents;
  std::vector<PendingCallback> due;
  {
    const std::lock_guard lock(mutex_);
    if (isFinished()) return false;
    status_.store(status, std::memory_order_release);
    if (isFinished()) dependents.swap(dependents_);
    if (!callbacks_.empty()) due = takeCallbacksDueAt(status);
  }
  if (status <= CL_COMPLETE) finished_.notify_all();
  for (const Dependent& dependent : dependents) {
    // A callback that runs later on this thread might wait for the dependent.
    const bool isLastThing = endsTask && due.empty() && &dependent == &dependents.back();
    dependent.command->dependencyFinished(dependent.sharesFailure && status < 0, isLastThing);
  }
  dependents.clear();
  for (auto& [trigger, callback] : due) invoke(std::move(callback), status < 0 ? status : trigger);
  return true;
}

}  // namespace clarify
