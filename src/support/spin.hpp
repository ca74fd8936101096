#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace clarify {

/// Tells the processor that this thread is polling.
inline void relaxCore() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` takes no time on a core that runs one thread.
#endif
}

/// Polls for up to 50 microseconds, which is about what sleeping and being woken would cost. Returns whether the
/// condition came true. It yields between polls, since the thread that it waits for may need this core.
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

/// A lock for critical sections of a few instructions that are entered several times in each OpenCL call.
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
