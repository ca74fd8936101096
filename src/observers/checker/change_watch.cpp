#include "observers/checker/change_watch.hpp"

#include "runtime/guarded_memory.hpp"

namespace clarify::checker {

std::optional<RangeKey> ChangeWatch::begin(const Ranges& ranges) {
  Watch watch{sampleOf(ranges, kMostHashed)};
  watch.digest = digestOf(watch.sample);
  if (watch.digest.empty()) return std::nullopt;
  return watches_.insert(boundsOf(ranges), std::move(watch));
}

bool ChangeWatch::end(const RangeKey& watch) {
  const Watch* found = watches_.find(watch);
  const bool hasChanged = found && digestOf(found->sample) != found->digest;
  watches_.erase(watch);
  return hasChanged;
}

void ChangeWatch::cancelOverlapping(Range written) {
  for (const RangeKey& watch : watches_.overlapping(written)) watches_.erase(watch);
}

}  // namespace clarify::checker
