#include "host/worker_pool.hpp"

#include <sched.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <utility>

#include "support/activity.hpp"
#include "support/spin.hpp"
#include "support/threads.hpp"

// A task goes to one worker. A job is shared: its leader pins it on a board that all idle workers poll. Taking part in
// a job writes only to the worker's own cache line. Atomics are sequentially consistent, since each side of a hand-over
// first writes its own flag and then reads the other's.

namespace clarify::host {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// How long a worker polls. While some task runs, a job is likely to follow, and waking would take longer than it does.
constexpr microseconds kPatienceWhenIdle(50);
constexpr microseconds kPatienceWhenBusy(400);
/// A thread that polls lets others have its core this often.
constexpr microseconds kLongestSpin(8);

/// One call of runShared. It lives on its leader's stack.
struct Job {
  const Executor::Share& share;
  unsigned seats;
  unsigned leaderSeat;
  uint64_t serial = 0;
  bool wakesSleepers = false;
  std::atomic<bool> hasFailed = false;
  std::exception_ptr failure;

  void takePart(unsigned seat) {
    try {
      share(seat);
    } catch (...) {
      if (!hasFailed.exchange(true)) failure = std::current_exception();
    }
  }
};

/// The most jobs that get help at one time. With its counters, the board fills one cache line.
constexpr size_t kPlaces = 6;

struct alignas(64) Board {
  std::array<std::atomic<Job*>, kPlaces> jobs{};
  std::atomic<uint64_t> published = 0;
  std::atomic<uint32_t> waitingTasks = 0;
  std::atomic<bool> isStopping = false;
};

struct alignas(64) Worker {
  enum class Mode : uint8_t { Busy, Polling, Asleep };

  Worker() { sem_init(&alarm, 0, 0); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { sem_destroy(&alarm); }

  bool wake() {
    Mode expected = Mode::Asleep;
    return mode == expected && mode.compare_exchange_strong(expected, Mode::Polling) && sem_post(&alarm) == 0;
  }

  std::atomic<Mode> mode = Mode::Busy;
  /// A hazard pointer: the job's leader does not return while any worker names the job here.
  std::atomic<const Job*> job = nullptr;
  sem_t alarm{};

  // Only its own thread uses the rest.
  alignas(64) std::function<void()> successor;
  uint64_t seenPublished = 0;
  std::array<uint64_t, kPlaces> seenSerials{};
  Clock::time_point now;
  Clock::time_point lastPlaced;
};

/// Polls until the condition holds, or until `patience` gives less than the time that has passed. `isUrgent` says
/// whether to keep the core between polls.
bool poll(Clock::time_point& now, auto condition, auto patience, auto isUrgent) {
  constexpr int kPollsPerLook = 16;
  const Clock::time_point start = now = Clock::now();
  for (Clock::time_point lastYield = start; now - start < patience(); now = Clock::now()) {
    if (condition()) return true;
    if (now - lastYield > kLongestSpin || !isUrgent()) {
      std::this_thread::yield();
      lastYield = Clock::now();
      continue;
    }
    for (int i = 0; i < kPollsPerLook && !condition(); ++i) relaxCore();
  }
  return condition();
}

}  // namespace

class WorkerPool::State : public std::enable_shared_from_this<State> {
 public:
  State(Cores cores, unsigned threads) : cores_(std::move(cores)), workers_(threads), threads_(threads) {}

  void post(std::function<void()> task) {
    prepare();
    std::unique_lock lock(tasksLock_);
    tasks_.push_back(std::move(task));
    Activity::tasks.begin();
    board_.waitingTasks = tasks_.size();
    if (started_ == 0) return runWithoutWorkers(lock);
    lock.unlock();
    findTaker();
  }

  /// Tasks that wait already come first, so that an endless chain cannot starve them.
  bool keepAsSuccessor(std::function<void()>& task) {
    Worker* own = ownWorker();
    if (!own || own->successor || board_.waitingTasks != 0) return false;
    own->successor = std::move(task);
    return true;
  }

  void runShared(unsigned seats, const Share& share) {
    prepare();
    const Worker* own = ownWorker();
    Job job{share, seats, own && seatOf(*own) < seats ? seatOf(*own) : 0};
    std::atomic<Job*>* place = publish(job);
    job.takePart(job.leaderSeat);
    if (place) withdraw(job, *place);
    if (job.failure) std::rethrow_exception(job.failure);
  }

  void stop() {
    recoverFromFork();
    board_.isStopping = true;
    for (Worker& worker : workers_) worker.wake();
  }

 private:
  using Mode = Worker::Mode;

  static inline thread_local std::pair<const State*, Worker*> thisThread;

  Worker* ownWorker() const { return thisThread.first == this ? thisThread.second : nullptr; }
  unsigned seatOf(const Worker& worker) const { return &worker - workers_.data(); }

  /// In the child of a fork the idle threads are gone, and one of them may have held a lock.
  void recoverFromFork() {
    if (generation_ == Activity::generation()) return;
    static SpinLock recovery;
    const std::lock_guard lock(recovery);
    if (generation_ == Activity::generation()) return;
    std::construct_at(&tasksLock_);
    std::construct_at(&mutex_);
    std::construct_at(&helperLeft_);
    for (Worker& worker : workers_) std::construct_at(&worker);
    started_ = runningTasks_ = 0;
    generation_ = Activity::generation();
  }

  void prepare() {
    recoverFromFork();
    if (started_ == threads_) return;
    const std::lock_guard lock(mutex_);
    try {
      for (; started_ < threads_; ++started_)
        startThread("clarify-worker", [self = shared_from_this(), own = &workers_[started_]] { self->work(*own); });
    } catch (const std::system_error&) {
      if (started_ != 0) threads_ = started_.load();
    }
  }

  std::function<void()> popTask() {
    if (tasks_.empty()) return nullptr;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    board_.waitingTasks = tasks_.size();
    return task;
  }

  /// When the system allows no further thread, the one that posts a task runs it, and then those that it has posted.
  void runWithoutWorkers(std::unique_lock<SpinLock>& lock) {
    if (std::exchange(isCallerWorking_, true)) return;
    while (std::function<void()> task = popTask()) {
      lock.unlock();
      std::exchange(task, nullptr)();
      Activity::tasks.end();
      lock.lock();
    }
    isCallerWorking_ = false;
  }

  /// One worker that polls is enough, since a worker that gets busy while tasks wait calls this again.
  void findTaker() {
    const auto polls = [](const Worker& worker) { return worker.mode == Mode::Polling; };
    if (std::ranges::any_of(workers_, polls)) return;
    std::ignore = std::ranges::any_of(workers_, [&](Worker& worker) { return worker.wake() || polls(worker); });
  }

  void becomeBusy(Worker& own) {
    own.mode = Mode::Busy;
    if (board_.waitingTasks != 0) findTaker();
  }

  /// Null if the board is full. The leader then works alone.
  std::atomic<Job*>* publish(Job& job) {
    job.serial = ++serials_;
    job.wakesSleepers = std::any_of(workers_.begin(), workers_.begin() + job.seats,
                                    [](const Worker& worker) { return worker.mode == Mode::Asleep; });
    for (std::atomic<Job*>& place : board_.jobs) {
      Job* vacant = nullptr;
      if (!place.compare_exchange_strong(vacant, &job)) continue;
      ++board_.published;
      wakeSome(job);
      return &place;
    }
    return nullptr;
  }

  /// Waking a thread is a system call, so those that are woken wake the next.
  void wakeSome(const Job& job) {
    constexpr unsigned kFanOut = 4;
    unsigned woken = 0;
    for (unsigned seat = 0; seat < job.seats && (woken < kFanOut || !job.wakesSleepers); ++seat)
      woken += seat != job.leaderSeat && workers_[seat].wake();
  }

  void withdraw(const Job& job, std::atomic<Job*>& place) {
    place = nullptr;
    const auto isDeserted = [&, next = workers_.begin()]() mutable {
      while (next != workers_.end() && next->job != &job) ++next;
      return next == workers_.end();
    };
    Clock::time_point now;
    if (poll(now, isDeserted, [] { return kPatienceWhenBusy; }, [] { return true; })) return;
    std::unique_lock lock(mutex_);
    ++sleepingLeaders_;
    helperLeft_.wait(lock, isDeserted);
    --sleepingLeaders_;
  }

  /// Returns whether the worker has taken part in any job.
  bool help(Worker& own) {
    own.seenPublished = board_.published;
    bool hasHelped = false;
    for (size_t index = 0; index < kPlaces; ++index) {
      Job* job = board_.jobs[index];
      if (!job) continue;
      own.job = job;
      const bool isNew = board_.jobs[index] == job && std::exchange(own.seenSerials[index], job->serial) != job->serial;
      if (isNew && seatOf(own) < job->seats && seatOf(own) != job->leaderSeat) {
        becomeBusy(own);
        if (job->wakesSleepers) wakeSome(*job);
        if (job->seats == cores_.size()) returnToOwnCore(own);
        job->takePart(seatOf(own));
        own.mode = Mode::Polling;
        hasHelped = true;
      }
      own.job = nullptr;
      if (sleepingLeaders_ == 0) continue;
      const std::lock_guard lock(mutex_);
      helperLeft_.notify_all();
    }
    return hasHelped;
  }

  /// A job that needs every core is fastest with one worker on each, whatever else runs. The worker is not left pinned,
  /// since the system must be free to spread the smaller jobs of several processes.
  void returnToOwnCore(Worker& own) {
    constexpr std::chrono::milliseconds kInterval(20);
    if (own.now - own.lastPlaced < kInterval) return;
    own.lastPlaced = own.now;
    const unsigned core = cores_[seatOf(own)];
    if (std::cmp_not_equal(sched_getcpu(), core)) const ScopedAffinity pinned({core});
  }

  bool runTask(Worker& own) {
    std::unique_lock lock(tasksLock_);
    std::function<void()> task = popTask();
    lock.unlock();
    if (!task) return false;
    ++runningTasks_;
    becomeBusy(own);
    for (; task; task = std::exchange(own.successor, nullptr)) std::exchange(task, nullptr)();
    own.mode = Mode::Polling;
    --runningTasks_;
    Activity::tasks.end();
    return true;
  }

  bool hasNews(const Worker& own) const {
    return board_.published != own.seenPublished || board_.waitingTasks != 0 || board_.isStopping;
  }

  void sleep(Worker& own) const {
    own.mode = Mode::Asleep;
    if (hasNews(own)) own.wake();
    while (sem_wait(&own.alarm) != 0) {
    }
    own.now = Clock::now();
  }

  void work(Worker& own) {
    moveThisThread(cores_);
    thisThread = {this, &own};
    own.mode = Mode::Polling;
    own.now = Clock::now();
    const auto isPoolBusy = [&] { return runningTasks_.load(std::memory_order_relaxed) != 0; };
    while (true) {
      // Jobs in which it has no seat must not keep a worker awake.
      const Clock::time_point idleSince = Clock::now();
      while (!help(own) && (board_.waitingTasks == 0 || !runTask(own))) {
        if (board_.isStopping && board_.waitingTasks == 0) return;
        const auto patience = [&, spent = own.now - idleSince] {
          return (isPoolBusy() ? kPatienceWhenBusy : kPatienceWhenIdle) - spent;
        };
        if (patience() > Clock::duration() && poll(own.now, [&] { return hasNews(own); }, patience, isPoolBusy))
          continue;
        sleep(own);
        break;
      }
    }
  }

  Board board_;
  Cores cores_;
  std::vector<Worker> workers_;
  std::atomic<unsigned> threads_;
  std::atomic<unsigned> started_ = 0;
  std::atomic<unsigned> generation_ = Activity::generation();
  std::atomic<unsigned> sleepingLeaders_ = 0;
  std::atomic<unsigned> runningTasks_ = 0;

  alignas(64) std::atomic<uint64_t> serials_ = 0;
  SpinLock tasksLock_;
  std::deque<std::function<void()>> tasks_;
  bool isCallerWorking_ = false;
  std::mutex mutex_;  ///< For starting threads, and for leaders that sleep.
  std::condition_variable helperLeft_;
};

WorkerPool::WorkerPool(Cores cores, unsigned threads)
    : state_(std::make_shared<State>(std::move(cores), threads)), size_(threads) {}
WorkerPool::~WorkerPool() { state_->stop(); }

void WorkerPool::post(std::function<void()> task) {
  // The task may finish, and destroy this pool, before the call returns.
  std::shared_ptr(state_)->post(std::move(task));
}

void WorkerPool::postSuccessor(std::function<void()> task) {
  if (!state_->keepAsSuccessor(task)) post(std::move(task));
}

void WorkerPool::runShared(unsigned helpers, const Share& share) {
  helpers = std::min(helpers, size_ - 1);
  helpers == 0 ? share(0) : state_->runShared(helpers + 1, share);
}

}  // namespace clarify::host
