#include "runtime/callbacks.hpp"

#include <cstdint>
#include <deque>
#include <memory>
#include <system_error>
#include <utility>

#include "support/activity.hpp"
#include "support/threads.hpp"

namespace clarify {
namespace {

using Callbacks = std::deque<std::function<void()>>;

/// Set while this thread is inside a callback.
thread_local Callbacks* deferred = nullptr;

/// A chain of callbacks may never end, so the application's threads and the workers run only this many in a row.
constexpr size_t kLongestBorrowedRun = 64;

class CallbackLoop {
 public:
  explicit CallbackLoop(Callbacks pending) : pending_(std::move(pending)) { deferred = &pending_; }
  CallbackLoop(const CallbackLoop&) = delete;
  CallbackLoop& operator=(const CallbackLoop&) = delete;
  ~CallbackLoop() { deferred = nullptr; }

  void run(size_t longestRun) {
    for (size_t count = 1; !pending_.empty(); ++count) {
      std::function<void()> callback = std::move(pending_.front());
      pending_.pop_front();
      std::exchange(callback, nullptr)();
      if (count % longestRun == 0) releaseDeferredCallbacks();
    }
  }

 private:
  Callbacks pending_;
};

}  // namespace

void invokeCallback(std::function<void()> callback) {
  if (deferred) return deferred->push_back(std::move(callback));
  CallbackLoop({std::move(callback)}).run(kLongestBorrowedRun);
}

void releaseDeferredCallbacks() {
  if (!deferred || deferred->empty()) return;
  const auto moved = std::make_shared<Callbacks>(std::exchange(*deferred, {}));
  Activity::tasks.begin();
  try {
    startThread("clarify-notify", [moved] {
      CallbackLoop(std::move(*moved)).run(SIZE_MAX);
      Activity::tasks.end();
    });
  } catch (const std::system_error&) {
    // Without another thread, they run on this one after all.
    Activity::tasks.end();
    *deferred = std::move(*moved);
  }
}

}  // namespace clarify
