#include "devices/cpu/paired_timings.hpp"

#include <algorithm>
#include <cmath>

namespace clarify::cpu {

bool PairedTimings::takeTurnForRival() {
  wasRivalsTurn_ = turns_++ % 2 == 0 ? std::bernoulli_distribution()(coin_) : !wasRivalsTurn_;
  return wasRivalsTurn_;
}

void PairedTimings::add(bool isRival, double time) {
  Sums& sums = sums_[isRival ? 1 : 0];
  const double value = std::log(time);
  sums.largest = sums.count == 0 ? value : std::max(sums.largest, value);
  sums.count += 1;
  sums.sum += value;
  sums.squares += value * value;
}

double PairedTimings::Sums::varianceOfMean() const {
  return std::max(squares - sum * mean(), 0.0) / (count - 1) / count;
}

PairedTimings::Verdict PairedTimings::verdict() const {
  constexpr double kLeastGain = 0.04;
  constexpr double kFewestLaunches = 4;
  constexpr double kMostLaunches = 40;
  const auto& [holder, rival] = sums_;
  const double launches = std::min(holder.count, rival.count);
  if (launches >= 1 && rival.mean() > holder.largest + std::log(3.0)) return Verdict::Holder;
  if (launches < kFewestLaunches) return Verdict::Open;
  const double gain = holder.mean() - rival.mean();
  const double error = std::sqrt(holder.varianceOfMean() + rival.varianceOfMean());
  if (gain > kLeastGain && gain > 4 * error) return Verdict::Rival;
  return gain + 2 * error < kLeastGain || launches >= kMostLaunches ? Verdict::Holder : Verdict::Open;
}

}  // namespace clarify::cpu
