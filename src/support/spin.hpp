#pragma once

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

}  // namespace clarify
