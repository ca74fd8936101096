#include "devices/cpu/loop_census.hpp"

#include <bit>

#include "checker/findings.hpp"

namespace clarify::cpu {
namespace {

/// Returns a text such as "work-items 0 to 63, 200".
std::string listOf(const std::set<Size3>& items, size_t dimensions) {
  constexpr size_t kMostRuns = 4;
  std::vector<Size3> byRow(items.begin(), items.end());
  std::ranges::sort(byRow, {}, [](const Size3& id) { return Size3{id[2], id[1], id[0]}; });
  std::vector<std::string> runs;
  auto first = byRow.begin();
  while (first != byRow.end() && runs.size() < kMostRuns) {
    const auto isGap = [](const Size3& id, const Size3& next) { return next != Size3{id[0] + 1, id[1], id[2]}; };
    const auto last = std::min(std::adjacent_find(first, byRow.end(), isGap), byRow.end() - 1);
    runs.push_back(checker::tupleOf(*first, dimensions) +
                   (last == first ? "" : " to " + checker::tupleOf(*last, dimensions)));
    first = last + 1;
  }
  const std::string rest = first == byRow.end() ? "" : format(" and {} more", byRow.end() - first);
  return items.size() == 1 ? format("work-item {} is", runs.front())
                           : format("work-items {}{} are", join(runs, ", "), rest);
}

}  // namespace

void LoopCensus::onAnswer(RollCall* self, uint32_t site, uint32_t x, uint32_t y, uint32_t z, uint64_t mask) {
  // This many let each vector of a large group answer, and cost the launch little.
  constexpr unsigned kMostAnswers = 1024;
  LoopCensus& census = *static_cast<LoopCensus*>(self);
  const LaunchBlock& launch = census.code_->block();
  const Size3 group = checker::placeOf(census.group_, launch.groupCount);
  Size3 size{};
  for (size_t d = 0; d < 3; ++d)
    size[d] = std::min(launch.groupSize[d], launch.globalSize[d] - group[d] * launch.groupSize[d]);
  const std::lock_guard lock(census.mutex_);
  for (; mask != 0; mask &= mask - 1) {
    Size3 id = {x, y, z};
    id[census.code_->code().needs().laneDimension] += std::countr_zero(mask);
    // Code that runs a group as one long row counts only in x.
    id = checker::placeOf((id[2] * size[1] + id[1]) * size[0] + id[0], size);
    for (size_t d = 0; d < 3; ++d) id[d] += launch.globalOffset[d] + group[d] * launch.groupSize[d];
    census.loops_[census.code_->tables().sites[site]].insert(id);
  }
  if (++census.answers_ >= kMostAnswers) census.isAsked = 0;
}

void LoopCensus::collect(Loops& loops) {
  const std::lock_guard lock(mutex_);
  for (auto& [site, items] : std::exchange(loops_, {})) loops[site].merge(items);
  answers_ = 0;
  isAsked = 1;
}

void describeLoops(const LoopCensus::Loops& loops, const Module& module, size_t dimensions, Report& report) {
  constexpr size_t kMostLoops = 4;
  checker::ProgramTexts texts;
  for (const auto& [site, items] : loops) {
    if (report.places.size() == kMostLoops) break;
    report.places.push_back(checker::placeOfSite(site, listOf(items, dimensions) + " in this loop", module, texts));
  }
  if (!loops.empty())
    report.notes.emplace_back("each other work-item has finished, waits at a barrier, or has not had its turn");
}

}  // namespace clarify::cpu
