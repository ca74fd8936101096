#include "host/worker_pool.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>
#include <utility>

namespace clarify::host {
namespace {

TEST(WorkerPool, RunsEveryTaskOnItsOwnCores) {
  constexpr int kTasks = 1000;
  const unsigned core = sched_getcpu();
  std::atomic<int> onCore = 0;
  const auto left = std::make_shared<std::latch>(kTasks);
  WorkerPool pool({core}, 3);
  for (int i = 0; i < kTasks; ++i) {
    pool.post([&onCore, core, left] {
      if (std::cmp_equal(sched_getcpu(), core)) ++onCore;
      left->count_down();
    });
  }
  left->wait();
  EXPECT_EQ(onCore, kTasks);
}

class Sharing : public testing::Test {
 protected:
  const Cores cores = {static_cast<unsigned>(sched_getcpu())};
};

TEST_F(Sharing, UsesAsManyThreadsAsThePoolHasAndWaitsForAll) {
  constexpr int kThreads = 4;
  WorkerPool pool(cores, kThreads);
  std::latch together(kThreads);
  std::atomic<int> ended = 0;
  pool.runShared(100, [&](unsigned /*seat*/) {
    together.arrive_and_wait();
    ++ended;
  });
  EXPECT_EQ(ended, kThreads);
}

TEST_F(Sharing, GivesAThreadTheSameSeatEachTime) {
  constexpr int kThreads = 4;
  WorkerPool pool(cores, kThreads);
  const auto seating = [&] {
    std::array<std::thread::id, kThreads> threads;
    std::latch together(kThreads);
    pool.runShared(kThreads, [&](unsigned seat) {
      threads.at(seat) = std::this_thread::get_id();
      together.arrive_and_wait();
    });
    return threads;
  };
  const auto first = seating();
  EXPECT_THAT(first, testing::Not(testing::Contains(std::thread::id())));
  for (int round = 0; round < 20; ++round) EXPECT_EQ(seating(), first);
}

TEST_F(Sharing, ServesMoreLeadersThanItsBoardHolds) {
  constexpr int kLeaders = 10;
  constexpr int kRounds = 200;
  WorkerPool pool(allowedCores(), 3);
  std::atomic<int> done = 0;
  const auto lead = [&] {
    for (int round = 0; round < kRounds; ++round) {
      std::atomic<int> left = 20;
      pool.runShared(2, [&](unsigned /*seat*/) {
        while (left-- > 0) ++done, std::this_thread::yield();
      });
    }
  };
  std::vector<std::jthread> leaders(kLeaders);
  for (std::jthread& leader : leaders) leader = std::jthread(lead);
  leaders.clear();
  EXPECT_EQ(done, kLeaders * kRounds * 20);
}

TEST_F(Sharing, SuccessorRunsOnTheSameThread) {
  WorkerPool pool(cores, 3);
  const auto isSame = std::make_shared<std::promise<bool>>();
  std::future<bool> result = isSame->get_future();
  pool.post([&pool, isSame] {
    pool.postSuccessor(
        [isSame, first = std::this_thread::get_id()] { isSame->set_value(first == std::this_thread::get_id()); });
  });
  EXPECT_TRUE(result.get());
}

TEST_F(Sharing, ThrowsWhatAHelperThrew) {
  WorkerPool pool(cores, 2);
  std::latch together(2);
  const auto share = [&, caller = std::this_thread::get_id()](unsigned /*seat*/) {
    together.arrive_and_wait();
    if (std::this_thread::get_id() != caller) throw std::runtime_error("from a helper");
  };
  EXPECT_THROW(pool.runShared(1, share), std::runtime_error);
}

TEST_F(Sharing, DoesNotWaitForBusyWorkers) {
  WorkerPool pool(cores, 2);
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  const auto busy = std::make_shared<std::latch>(2);
  for (int i = 0; i < 2; ++i) {
    pool.post([busy, released] {
      busy->count_down();
      released.wait();
    });
  }
  busy->wait();
  int calls = 0;
  pool.runShared(1, [&](unsigned /*seat*/) { ++calls; });
  release.set_value();
  EXPECT_EQ(calls, 1);
}

TEST_F(Sharing, PoolMayBeDestroyedByItsOwnTask) {
  auto* pool = new WorkerPool(cores, 1);
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> destroyed = done->get_future();
  pool->post([pool, done] {
    delete pool;
    done->set_value();
  });
  EXPECT_EQ(destroyed.wait_for(std::chrono::minutes(1)), std::future_status::ready);
}

}  // namespace
}  // namespace clarify::host
