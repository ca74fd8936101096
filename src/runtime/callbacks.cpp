#include "runtime/callbacks.hpp"

#include <array>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "support/activity.hpp"
#include "support/immortal.hpp"
#include "support/threads.hpp"

namespace clarify {
namespace {

using Clock = std::chrono::steady_clock;
using Callback = std::function<void()>;

/// How long one callback, or one chain, may keep the thread before the deferred callbacks move to another.
constexpr std::chrono::milliseconds kPatience{100};
/// A chain that is no deeper than this is not taken for an endless one, however long it takes.
constexpr size_t kShortChain = 64;

/// False if the system allows no further thread.
bool runOnNewThread(const char* name, std::function<void()> body) {
  Activity::tasks.begin();
  try {
    startThread(name, [body = std::move(body)] {
      body();
      Activity::tasks.end();
    });
    return true;
  } catch (const std::system_error&) {
    Activity::tasks.end();
    return false;
  }
}

class CallbackLoop;

/// The loops that have deferred a callback. A thread looks at them for as long as there are any.
struct Watchdog {
  static Watchdog& instance() {
    static const Immortal<Watchdog> watchdog;
    return *watchdog;
  }
  void watch();

  std::mutex mutex;  ///< It also guards the loops' deferred callbacks.
  std::set<CallbackLoop*> loops;
  bool isRunning = false;
};

/// Runs a callback, and then those of its kind that fell due on this thread meanwhile.
class CallbackLoop {
 public:
  static CallbackLoop*& current(CallbackKind kind) {
    static thread_local std::array<CallbackLoop*, 3> loops{};
    return loops.at(static_cast<size_t>(kind));
  }

  /// `isBorrowed` says that the thread has other work to return to.
  CallbackLoop(CallbackKind kind, bool isBorrowed) : kind_(kind), isBorrowed_(isBorrowed) { current(kind) = this; }
  CallbackLoop(const CallbackLoop&) = delete;
  CallbackLoop& operator=(const CallbackLoop&) = delete;
  ~CallbackLoop() {
    current(kind_) = nullptr;
    if (!deferred_) return;
    const std::lock_guard lock(Watchdog::instance().mutex);
    Watchdog::instance().loops.erase(this);
  }

  void run(Callback callback) {
    for (; callback; callback = takeNext()) std::exchange(callback, nullptr)();
  }

  void defer(Callback callback) {
    Watchdog& watchdog = Watchdog::instance();
    const std::lock_guard lock(watchdog.mutex);
    if (!deferred_) {
      deferred_ = std::make_unique<Deferred>();
      chainStart_ = lastProgress_ = Clock::now();
      watchdog.loops.insert(this);
      if (!watchdog.isRunning) watchdog.isRunning = runOnNewThread("clarify-watch", [&] { watchdog.watch(); });
    }
    deferred_->emplace_back(std::move(callback), depth_ + 1);
  }

  /// Needs the watchdog's mutex.
  void moveIfStalled() {
    if (!deferred_->empty() && Clock::now() - lastProgress_ > kPatience) moveToNewThread();
  }

 private:
  /// Each callback, with its distance from the first of the chain.
  using Deferred = std::deque<std::pair<Callback, size_t>>;

  Callback takeNext() {
    if (!deferred_) return nullptr;
    const std::lock_guard lock(Watchdog::instance().mutex);
    lastProgress_ = Clock::now();
    if (isBorrowed_ && depth_ > kShortChain && lastProgress_ - chainStart_ > kPatience) moveToNewThread();
    if (deferred_->empty()) return nullptr;
    auto [callback, depth] = std::move(deferred_->front());
    deferred_->pop_front();
    depth_ = depth;
    return std::move(callback);
  }

  void moveToNewThread() {
    const auto moved = std::make_shared<Deferred>(std::exchange(*deferred_, {}));
    const auto carryOn = [kind = kind_, moved] {
      CallbackLoop loop(kind, /*isBorrowed=*/false);
      loop.run([&] {
        for (auto& [callback, depth] : *moved) loop.defer(std::exchange(callback, nullptr));
      });
    };
    if (!runOnNewThread("clarify-notify", carryOn)) *deferred_ = std::move(*moved);
  }

  CallbackKind kind_;
  bool isBorrowed_;
  size_t depth_ = 0;
  std::unique_ptr<Deferred> deferred_;  ///< Null until a callback is deferred, so that the usual case takes no lock.
  Clock::time_point chainStart_;
  Clock::time_point lastProgress_;
};

void Watchdog::watch() {
  // The period is short, since the process cannot fork safely while this thread lives.
  constexpr std::chrono::milliseconds kPeriod{5};
  while (true) {
    std::this_thread::sleep_for(kPeriod);
    const std::lock_guard lock(mutex);
    isRunning = !loops.empty();
    if (!isRunning) return;
    for (CallbackLoop* loop : loops) loop->moveIfStalled();
  }
}

}  // namespace

bool isInCallback(CallbackKind kind) { return CallbackLoop::current(kind) != nullptr; }

void invokeCallback(CallbackKind kind, std::function<void()> callback) {
  if (CallbackLoop* loop = CallbackLoop::current(kind)) return loop->defer(std::move(callback));
  CallbackLoop(kind, /*isBorrowed=*/true).run(std::move(callback));
}

}  // namespace clarify
