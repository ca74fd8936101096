#include "checker/copy_screen.hpp"

namespace clarify::checker {
namespace {

/// Beyond this many, comparing each copy with the others is left to exact code.
constexpr size_t kMostRunning = 512;

bool isLocalTarget(const CopyScreen::Side& side) { return side.writes && !side.object->area; }

}  // namespace

std::optional<Range> CopyScreen::Side::extent() const {
  constexpr uint64_t kMostBytes = uint64_t{1} << 31;
  if (count > kMostBytes / elementBytes || stride > kMostBytes) return std::nullopt;
  const uint64_t bytes = ((count - 1) * stride + 1) * elementBytes;
  if (!object->holds(static_cast<int64_t>(offset), bytes) || offset % elementBytes != 0) return std::nullopt;
  return Range{offset, offset + bytes};
}

void CopyScreen::beginGroup() {
  event_.reset();
  running_.clear();
}

Noticed CopyScreen::record(const Side& side, Range extent) {
  const TrackedObject& object = *side.object;
  const AccessMode mode = side.writes ? AccessMode::Write : AccessMode::Read;
  const auto bytes = static_cast<uint32_t>(side.stride == 1 ? extent.size() : side.elementBytes);
  Noticed noticed;
  for (size_t at = extent.begin; at < extent.end; at += std::max<size_t>(bytes, side.stride * side.elementBytes)) {
    noticed.add(
        object.area
            ? journal_.record(*object.area, {object.start + at, bytes, 1, journal_.stampOf(item_)}, mode)
            : withMode(mode, [&]<AccessMode kMode>() { return local_.record<kMode>(object, {at, bytes, 1, item_}); }),
        0);
  }
  if (isLocalTarget(side) && event_) local_.mark(object, extent, /*isUnwritten=*/true);
  return noticed;
}

Noticed CopyScreen::start(const Side& side, Range extent) {
  Noticed noticed = record(side, extent);
  noticed.races |= noticed.overwrites != 0;
  if (!event_) return noticed;
  // No stamp holds the number after the last work-item of the largest group.
  noticed.races |= running_.size() >= kMostRunning || item_ == kMaxGroupSize;
  if (noticed.races) return noticed;
  noticed.races = !side.object->area && std::ranges::any_of(running_, [&](const Running& other) {
    return other.side.object == side.object && (side.writes || other.side.writes) && other.extent.begin < extent.end &&
           extent.begin < other.extent.end;
  });
  running_.push_back({side, extent, *event_});
  return noticed;
}

void CopyScreen::passBarrier() {
  for (const Running& copy : running_) record(copy.side, copy.extent);
}

void CopyScreen::await(uint32_t event) {
  std::erase_if(running_, [&](const Running& copy) {
    if (copy.event != event) return false;
    if (!copy.side.object->area) local_.forget(*copy.side.object, copy.extent, item_);
    if (isLocalTarget(copy.side)) local_.mark(*copy.side.object, copy.extent, /*isUnwritten=*/false);
    return true;
  });
  // Two copies may read the same bytes.
  passBarrier();
}

}  // namespace clarify::checker
