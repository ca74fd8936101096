#include "devices/cpu/thread_trials.hpp"

#include <algorithm>
#include <bit>

namespace clarify::cpu {
namespace {

using Duration = ThreadTrials::Duration;

/// Long enough for sleeping workers to wake, and for the data to reach their caches.
constexpr Duration kShortestTrial = std::chrono::microseconds(250);
constexpr Duration kLongestRest = std::chrono::milliseconds(100);
/// Beside a launch that takes longer than this, the cost of sharing does not matter.
constexpr Duration kLongLaunch = std::chrono::microseconds(60);

}  // namespace

unsigned ThreadTrials::threadsFor(uint64_t items, unsigned estimate) {
  const std::lock_guard lock(mutex_);
  if (items != series_.items || series_.holder == 0) return estimate;
  return series_.rival != 0 ? series_.rival : series_.holder;
}

void ThreadTrials::record(uint64_t items, unsigned threads, unsigned most, Duration time) {
  const std::lock_guard lock(mutex_);
  if (most == 1 || !belongs(items, time)) return;
  series_.latest[series_.launches++ % kSamples] = time;
  series_.spent += time;
  if (series_.launches <= kSamples || series_.spent < (series_.rival != 0 ? kShortestTrial : series_.rest)) return;
  series_.rival != 0 ? endTrial() : beginTrial(threads, most);
}

/// Starts anew when the application has moved on to other launches.
bool ThreadTrials::belongs(uint64_t items, Duration time) {
  constexpr unsigned kMostStrangers = 12;
  constexpr float kOtherWork = 3;
  const bool isOtherWork = series_.holder != 0 && series_.rival == 0 &&
                           (time > kOtherWork * series_.holderTime || kOtherWork * time < series_.holderTime);
  if (items == series_.items && !isOtherWork) {
    series_.strangers = 0;
    return true;
  }
  if (series_.items == 0 || ++series_.strangers > kMostStrangers) series_ = {.items = items};
  return false;
}

void ThreadTrials::beginTrial(unsigned threads, unsigned most) {
  series_.holderTime = takeMedian();
  if (series_.holderTime > kLongLaunch) {
    series_.holder = 0;
    return;
  }
  series_.holder = threads;
  series_.triesMore = threads == 1 || (series_.triesMore && threads < most);
  series_.rival = series_.triesMore ? std::min(2 * std::bit_floor(threads), most) : std::bit_floor(threads - 1);
}

void ThreadTrials::endTrial() {
  constexpr float kMargin = 0.93F;
  if (const Duration time = takeMedian(); time < kMargin * series_.holderTime) {
    series_.holder = series_.rival;
    series_.holderTime = time;
    series_.rest = kShortestRest;
  } else {
    series_.triesMore = !series_.triesMore;
    series_.rest = std::min(3 * series_.rest, kLongestRest);
  }
  series_.rival = 0;
}

Duration ThreadTrials::takeMedian() {
  series_.launches = 0;
  series_.spent = {};
  std::ranges::sort(series_.latest);
  return series_.latest[kSamples / 2];
}

}  // namespace clarify::cpu
