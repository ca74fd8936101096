#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>

namespace clarify::cpu {

/// Finds the fastest number of threads for a short launch that is made again and again, by trying the next smaller and
/// larger numbers now and then. What sharing costs differs severalfold among machines, and with what else runs on them.
class ThreadTrials {
 public:
  using Duration = std::chrono::duration<float, std::nano>;

  /// Gives `estimate` unless launches of this size have been timed.
  unsigned threadsFor(uint64_t items, unsigned estimate);
  /// A whole launch has taken this long on `threads` of at most `most`.
  void record(uint64_t items, unsigned threads, unsigned most, Duration time);

 private:
  static constexpr size_t kSamples = 9;
  static constexpr Duration kShortestRest = std::chrono::microseconds(300);

  /// For one size of launch.
  struct Series {
    uint64_t items = 0;
    unsigned holder = 0;  ///< Zero before the first trial.
    unsigned rival = 0;   ///< Zero between trials.
    Duration holderTime{};
    bool triesMore = false;
    Duration rest = kShortestRest;
    unsigned strangers = 0;  ///< The launches in a row that had another size, or a very different time.

    // Since a trial began or ended.
    Duration spent{};
    size_t launches = 0;
    std::array<Duration, kSamples> latest{};
  };

  bool belongs(uint64_t items, Duration time);
  void beginTrial(unsigned threads, unsigned most);
  void endTrial();
  Duration takeMedian();

  std::mutex mutex_;
  Series series_;
};

}  // namespace clarify::cpu
