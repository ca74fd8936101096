#include "observers/checker/clock.hpp"

#include <algorithm>
#include <utility>

namespace clarify::checker {

Clock::Clock(std::vector<Position> positions, uint64_t horizon) : horizon_(horizon) {
  std::ranges::sort(positions, {}, [](const Position& at) { return std::pair(at.sequence, ~at.enqueuedAt); });
  positions.erase(std::ranges::unique(positions, {}, &Position::sequence).begin(), positions.end());
  if (positions.size() > kMostSequences) {
    std::vector<uint64_t> times(positions.size());
    std::ranges::transform(positions, times.begin(), &Position::enqueuedAt);
    const auto lastDropped = times.end() - kMostSequences - 1;
    std::ranges::nth_element(times, lastDropped);
    horizon_ = std::max(horizon_, *lastDropped);
  }
  std::erase_if(positions, [&](const Position& at) { return at.enqueuedAt <= horizon_; });
  latest_.assign(positions.begin(), positions.end());
}

bool Clock::covers(Position position) const {
  if (position.enqueuedAt <= horizon_) return true;
  const auto known = std::ranges::lower_bound(latest_, position.sequence, {}, &Position::sequence);
  return known != latest_.end() && known->sequence == position.sequence && known->enqueuedAt >= position.enqueuedAt;
}

}  // namespace clarify::checker
