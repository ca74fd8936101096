#include "host/worker_pool.hpp"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <utility>

#include "support/activity.hpp"
#include "support/spin.hpp"
#include "support/threads.hpp"

namespace clarify::host {
namespace {

void confineThisThread(const Cores& cores) {
  std::vector<cpu_set_t> mask(cores.back() / CPU_SETSIZE + 1);
  const size_t bytes = mask.size() * sizeof(cpu_set_t);
  for (const unsigned core : cores) CPU_SET_S(core, bytes, mask.data());
  sched_setaffinity(0, bytes, mask.data());
}

/// One call of runShared. It closes when the first thread has done its share, and a helper that comes later does
/// nothing.
class SharedJob {
 public:
  explicit SharedJob(const std::function<void()>& share) : share_(share) {}

  void takePart() {
    std::unique_lock lock(mutex_);
    if (closed_) return;
    ++active_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      share_();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    closed_ = true;
    if (failure) failure_ = failure;
    if (--active_ == 0) idle_.notify_one();
  }

  void finish() {
    spinUntil([&] { return active_ == 0; });
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return active_ == 0; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const std::function<void()>& share_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::atomic<unsigned> active_ = 0;
  bool closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

class WorkerPool::State : public std::enable_shared_from_this<State> {
 public:
  State(Cores cores, unsigned threads) : cores_(std::move(cores)), threads_(threads) {}

  void post(std::function<void()> task, bool isUrgent) {
    recoverFromFork();
    std::unique_lock lock(mutex_);
    if (started_ < threads_) startThreads();
    tasks_.insert(isUrgent ? tasks_.begin() : tasks_.end(), std::move(task));
    Activity::tasks.begin();
    waiting_ = tasks_.size();
    if (started_ == 0) return runWithoutWorkers(lock);
    const bool needsWaking = tasks_.size() > polling_;
    lock.unlock();
    if (needsWaking) wake_.notify_one();
  }

  void stop() {
    recoverFromFork();
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    wake_.notify_all();
  }

 private:
  /// In the child of a fork the idle threads are gone, and one of them may have held the lock.
  void recoverFromFork() {
    if (generation_ == Activity::generation()) return;
    static SpinLock recovery;
    const std::lock_guard lock(recovery);
    if (generation_ == Activity::generation()) return;
    std::construct_at(&mutex_);
    std::construct_at(&wake_);
    polling_ = started_ = 0;
    generation_ = Activity::generation();
  }

  void startThreads() {
    try {
      for (; started_ < threads_; ++started_)
        startThread("clarify-worker", [self = shared_from_this()] { self->work(); });
    } catch (const std::system_error&) {
      if (started_ != 0) threads_ = started_;
    }
  }

  /// When the system allows no further thread, the one that posts a task runs it, and then those that it has posted.
  void runWithoutWorkers(std::unique_lock<std::mutex>& lock) {
    if (std::exchange(isCallerWorking_, true)) return;
    while (!tasks_.empty()) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      waiting_ = tasks_.size();
      lock.unlock();
      std::exchange(task, nullptr)();
      Activity::tasks.end();
      lock.lock();
    }
    isCallerWorking_ = false;
  }

  std::function<void()> nextTask() {
    std::unique_lock lock(mutex_);
    if (tasks_.empty()) {
      ++polling_;
      lock.unlock();
      spinUntil([&] { return waiting_ != 0; });
      lock.lock();
      --polling_;
      wake_.wait(lock, [&] { return !tasks_.empty() || stopping_; });
      if (tasks_.empty()) return nullptr;
    }
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    waiting_ = tasks_.size();
    return task;
  }

  void work() {
    confineThisThread(cores_);
    while (std::function<void()> task = nextTask()) {
      std::exchange(task, nullptr)();
      Activity::tasks.end();
    }
  }

  Cores cores_;
  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<size_t> waiting_ = 0;  ///< The number of tasks, for threads that poll without the lock.
  std::atomic<unsigned> generation_ = Activity::generation();
  unsigned polling_ = 0;
  unsigned started_ = 0;
  bool stopping_ = false;
  bool isCallerWorking_ = false;
};

WorkerPool::WorkerPool(Cores cores, unsigned threads)
    : state_(std::make_shared<State>(std::move(cores), threads)), size_(threads) {}
WorkerPool::~WorkerPool() { state_->stop(); }

void WorkerPool::post(std::function<void()> task) {
  // The task may finish, and destroy this pool, before the call returns.
  std::shared_ptr(state_)->post(std::move(task), false);
}

void WorkerPool::runShared(unsigned helpers, const std::function<void()>& share) {
  helpers = std::min(helpers, size_ - 1);
  if (helpers == 0) return share();
  const auto job = std::make_shared<SharedJob>(share);
  for (unsigned i = 0; i < helpers; ++i) state_->post([job] { job->takePart(); }, true);
  job->takePart();
  job->finish();
}

}  // namespace clarify::host
