#include "devices/cpu/launch_cost.hpp"

#include <algorithm>
#include <bit>

namespace clarify::cpu {
namespace {

/// Sharing a launch takes about this long, so each thread must get at least as much work.
constexpr LaunchCost::Duration kLeastShare(1200);

}  // namespace

void LaunchCost::record(Duration time, uint64_t items) {
  constexpr float kWeight = 0.25F;
  constexpr float kJump = 2;
  const float sample = time.count() / static_cast<float>(items);
  const float before = perItem_.load(std::memory_order_relaxed);
  // A jump is believed only the second time, since the system may have interrupted the thread.
  const bool jumps = sample > kJump * before;
  const bool jumpedBefore = hasJumped_.exchange(jumps && before != 0, std::memory_order_relaxed);
  if (jumps && before != 0 && !jumpedBefore) return;
  perItem_.store(jumps ? sample : before + kWeight * (sample - before), std::memory_order_relaxed);
}

unsigned LaunchCost::threadsFor(uint64_t items, unsigned most) {
  return std::min(trials_.threadsFor(items, estimateThreads(items, most)), most);
}

unsigned LaunchCost::estimateThreads(uint64_t items, unsigned most) {
  const float ideal = expect(items) / kLeastShare;
  if (ideal == 0) return most;
  // Another number of threads moves the data to other caches, so a small change of the cost does not change it.
  const unsigned last = std::min(lastThreads_.load(std::memory_order_relaxed), most);
  if (ideal >= 0.7F * static_cast<float>(last) && ideal < 2.4F * static_cast<float>(last)) return last;
  const unsigned threads =
      ideal >= static_cast<float>(most) ? most : std::bit_floor(std::max(static_cast<unsigned>(ideal), 1U));
  lastThreads_.store(threads, std::memory_order_relaxed);
  return threads;
}

}  // namespace clarify::cpu
