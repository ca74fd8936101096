#include "runtime/residency.hpp"

namespace clarify {

Replica* Residency::find(const void* owner) const {
  Replica* replica = first_;
  while (replica && replica->owner_ != owner) replica = replica->next_.get();
  return replica;
}

Replica& Residency::add(const void* owner, std::unique_ptr<Replica> replica) {
  const std::lock_guard lock(mutex_);
  if (Replica* known = find(owner)) return *known;
  replica->owner_ = owner;
  replica->bit_ = bitOf(first_) << 1;
  replica->next_ = std::move(replicas_);
  replicas_ = std::move(replica);
  return *(first_ = replicas_.get());
}

Replica& Residency::oneOf(Places places) const {
  Replica* replica = first_;
  while (!(replica->bit_ & places)) replica = replica->next_.get();
  return *replica;
}

template <class Test>
bool Residency::holdsFor(Range range, Test test) const {
  return std::all_of(std::prev(holders_.upper_bound(range.begin)), holders_.lower_bound(range.end),
                     [&](const auto& run) { return test(run.second); });
}

Residency::Runs::iterator Residency::splitAt(size_t offset) {
  const auto next = holders_.upper_bound(offset);
  return holders_.try_emplace(next, offset, std::prev(next)->second);
}

template <class Change>
void Residency::update(Range range, Change change) {
  placesOfAll_ = 0;
  const auto end = splitAt(range.end);
  const auto first = splitAt(range.begin);
  for (auto run = first; run != end; ++run) change(Range{run->first, std::next(run)->first}, run->second);
  // Equal neighbours join, so that they later move in one transfer.
  const auto after = std::next(end);
  for (auto run = first == holders_.begin() ? std::next(first) : first; run != after;)
    run = run->second == std::prev(run)->second ? holders_.erase(run) : std::next(run);
  if (holders_.size() == 2) placesOfAll_ = holders_.begin()->second;
}

bool Residency::isCurrent(const Ranges& ranges, const Replica* place) const {
  const std::lock_guard lock(mutex_);
  const Places bit = bitOf(place);
  return std::ranges::all_of(
      ranges, [&](Range range) { return holdsFor(range, [&](Places holders) { return holders & bit; }); });
}

void Residency::fetch(const Ranges& ranges, Replica* place) {
  const std::lock_guard lock(mutex_);
  const Places bit = bitOf(place);
  // Bytes that nothing has written differ from place to place. Those that the host has fetched become the contents, so
  // that a launch starts from the very bytes that its capture holds.
  const auto settled = [&](Places holders) { return !place && holders == kEveryone ? kHost : holders; };
  for (const Range range : ranges) {
    if (holdsFor(range, [&](Places holders) { return (holders & bit) && holders == settled(holders); })) continue;
    update(range, [&](Range run, Places& holders) {
      holders = settled(holders);
      if (holders & bit) return;
      if (!(holders & kHost)) oneOf(holders).download(run);
      holders |= kHost;
      if (place) place->upload(run);
      holders |= bit;
    });
  }
}

void Residency::noteWrite(const Ranges& ranges, const Replica* place) {
  const std::lock_guard lock(mutex_);
  const Places bit = bitOf(place);
  for (const Range range : ranges) {
    if (!holdsFor(range, [&](Places holders) { return holders == bit; }))
      update(range, [&](Range /*run*/, Places& holders) { holders = bit; });
  }
}

}  // namespace clarify
