#include "checker/convergence.hpp"

namespace clarify::checker {

void Convergence::beginGroup(uint64_t group) {
  group_ = group;
  items_.assign(context_.itemsInGroup(group), {});
  arrivals_.resize(2 + (items_.size() - 1) / context_.subGroupWidth());
  for (std::vector<Arrival>& calls : arrivals_) calls.clear();
  hasTaints_ = false;
  pendingCopies_.clear();
}

Range Convergence::membersWith(uint32_t item, bool isSubGroup) const {
  if (!isSubGroup) return {0, items_.size()};
  const size_t first = item - item % context_.subGroupWidth();
  return {first, std::min<size_t>(first + context_.subGroupWidth(), items_.size())};
}

void Convergence::endGroup() {
  for (const std::vector<Arrival>& calls : arrivals_) {
    for (const Arrival& call : calls) {
      const size_t expected = membersWith(call.first.who.item, isOfSubGroup(call.first.site)).size();
      // What follows the first such call is only its effect.
      if (call.count != expected) return findings_.divergentCall(call.first, call.count, expected);
      if (call.haveArgumentsDiffered) return findings_.copyArgumentsDiffer(call.first);
    }
  }
  for (const auto& [event, site] : pendingCopies_) findings_.copyNotAwaited({site, {group_, 0}});
}

void Convergence::arrive(uint32_t item, uint32_t site, uint64_t arguments) {
  const bool isSubGroup = isOfSubGroup(site);
  std::vector<Arrival>& calls = arrivals_[isSubGroup ? 1 + item / context_.subGroupWidth() : 0];
  const uint32_t index = items_[item].calls[isSubGroup]++;
  if (index == calls.size()) calls.push_back({{site, {group_, item}}, arguments});
  calls[index].count += calls[index].first.site == site;
  calls[index].haveArgumentsDiffered |= calls[index].arguments != arguments;
}

void Convergence::offer(uint32_t item, uint32_t site, Taint taint) {
  arrive(item, site);
  items_[item].offered[++items_[item].offers % 2] = taint;
  hasTaints_ |= taint != 0;
}

Taint Convergence::resultOf(uint32_t item, uint32_t site, const Size3& source) const {
  if (!hasTaints_) return 0;
  const std::string_view name = context_.tables.sites[site].name;
  Range members = {0, items_.size()};
  const auto offerOf = [&](size_t other) { return items_[other].offered[items_[item].offers % 2]; };
  if (name.ends_with("broadcast")) {
    const Size3 size = context_.sizeOfGroup(placeOf(group_, context_.launch.groupCount));
    return offerOf(std::min(members.begin + (source[2] * size[1] + source[1]) * size[0] + source[0], members.end - 1));
  }
  if (name.find("_scan_") != std::string_view::npos)
    members.end = item + (name.find("inclusive") != std::string_view::npos);
  Taint taint = 0;
  for (size_t other = members.begin; other < members.end; ++other) taint = std::max(taint, offerOf(other));
  return taint & kUninitialised ? taint | kComputed : taint;
}

uint32_t Convergence::startCopy(uint32_t item, uint32_t site, uint32_t givenEvent) {
  const uint32_t event = givenEvent != 0 ? givenEvent : ++items_[item].copies;
  if (item == 0) pendingCopies_.emplace_back(event, site);
  return event;
}

void Convergence::awaitCopies(uint64_t event) {
  std::erase_if(pendingCopies_, [&](const auto& copy) { return copy.first == event; });
}

}  // namespace clarify::checker
