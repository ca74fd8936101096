#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace clarify {

/// Polls for about as long as sleeping and being woken would take, and says whether the condition came true. It gives
/// way to other threads, since the one that it waits for may need this core.
template <class Condition>
bool spinUntil(Condition condition) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kPatience(50);
  if (condition()) return true;
  for (const auto deadline = Clock::now() + kPatience; Clock::now() < deadline; std::this_thread::yield()) {
    if (condition()) return true;
  }
  return false;
}

/// For a lock that is held for a few instructions, and taken several times in each call.
class SpinLock {
 public:
  void lock() {
    while (isHeld_.exchange(true, std::memory_order_acquire)) {
      while (!spinUntil([&] { return !isHeld_.load(std::memory_order_relaxed); })) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    }
  }
  void unlock() { isHeld_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> isHeld_ = false;
};

}  // namespace clarify
