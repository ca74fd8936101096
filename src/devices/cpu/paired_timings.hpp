#pragma once

#include <array>
#include <cstdint>
#include <random>

namespace clarify::cpu {

/// Decides from the times of launches whether a rival is faster than the holder. Launches differ in their data and are
/// disturbed by the system, so the rival must win by more than the times scatter.
class PairedTimings {
 public:
  enum class Verdict : uint8_t { Open, Holder, Rival };

  /// Whose turn the next launch is. A coin orders each pair, so the turns do not fall into step with the application's.
  bool takeTurnForRival();
  void add(bool isRival, double time);
  Verdict verdict() const;

 private:
  /// Of the logarithms of the times.
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double largest = 0;

    double mean() const { return sum / count; }
    double varianceOfMean() const;
  };

  unsigned turns_ = 0;
  bool wasRivalsTurn_ = false;
  std::minstd_rand coin_;
  std::array<Sums, 2> sums_;
};

}  // namespace clarify::cpu
