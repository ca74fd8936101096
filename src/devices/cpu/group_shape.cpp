#include "devices/cpu/group_shape.hpp"

#include <bit>

namespace clarify::cpu {
namespace {

constexpr size_t kWidestRow = 512;
/// The work-items in one vector of 32-bit values with AVX-512.
constexpr size_t kNarrowestRow = 16;
/// With fewer groups than this for each worker, some would stand idle at the end.
constexpr size_t kGroupsPerWorker = 8;

/// Prefers a power of two, which fills whole vectors and gives few distinct sizes to compile for.
std::optional<size_t> wholeVectorsDividing(size_t extent, size_t limit) {
  const size_t size = std::min(std::bit_floor(limit), extent & -extent);
  return size >= kNarrowestRow ? std::optional(size) : std::nullopt;
}

size_t largestDivisor(size_t extent, size_t limit) {
  size_t size = std::min(extent, limit);
  while (extent % size != 0) --size;
  return size;
}

/// The most work-items that a group may have along one dimension, given its size in the others.
size_t longestSide(const Launch& launch, const DeviceFacts& device, unsigned workers, Size3 size, size_t along) {
  const NDRange& range = launch.range;
  size[along] = 1;
  const size_t rows = size[0] * size[1] * size[2];
  const size_t balanced = range.global[0] * range.global[1] * range.global[2] / rows / (kGroupsPerWorker * workers);
  const KernelInfo& kernel = launch.kernel;
  const size_t subGroup = kernel.usesSubGroups || kernel.movesInLockstep ? kernel.fixedSubGroupSize : 0;
  return std::min({std::clamp(balanced, range.local ? 1 : std::max(kNarrowestRow, subGroup), kWidestRow),
                   std::max<size_t>(launch.largestGroup / rows, 1), device.maxItemSizes[along]});
}

size_t sideWithin(size_t extent, size_t limit, bool mustDivide) {
  if (const auto whole = wholeVectorsDividing(extent, limit)) return *whole;
  return mustDivide ? largestDivisor(extent, limit) : std::min(extent, std::bit_floor(limit));
}

/// Whether each group is one work-item, whose local memory is so small that every lane of a vector can have a copy.
bool hasLoneItems(const Launch& launch) {
  constexpr size_t kMostLocalBytes = 16384;
  if (launch.kernel.needsRealGroups || launch.range.local != Size3{1, 1, 1}) return false;
  size_t bytes = 0;
  for (const LocalVariable& variable : launch.kernel.localVariables) bytes += variable.size;
  for (const Argument& argument : launch.arguments) bytes += argument.localBytes;
  return bytes <= kMostLocalBytes;
}

}  // namespace

Size3 chooseGroupSize(const Launch& launch, const DeviceFacts& device, unsigned workers) {
  const NDRange& range = launch.range;
  if (range.local && launch.kernel.observesGroups) return *range.local;
  Size3 size = range.local.value_or(Size3{1, 1, 1});
  // Only the row is widened, so the application's tiling of the other dimensions stays.
  size_t along = 0;
  while (along < 2 && range.global[along] == 1) ++along;
  if (range.global[along] < 4 && along < 2 && range.global[along + 1] >= kNarrowestRow && !range.local) ++along;
  const size_t limit = longestSide(launch, device, workers, size, along);
  const size_t chosen = sideWithin(range.global[along], limit, launch.kernel.observesGroups);
  // A group that is already large enough is kept, unless it is so large that it starves some workers.
  if (chosen > size[along] || (size[along] > 2 * limit && limit >= kNarrowestRow)) size[along] = chosen;
  return size;
}

GroupShape chooseGroupShape(const Launch& launch, const DeviceFacts& device, unsigned workers) {
  const NDRange& range = launch.range;
  Size3 size = chooseGroupSize(launch, device, workers);
  if (launch.kernel.observesGroups) {
    const bool mayJoin = !launch.kernel.cooperates || hasLoneItems(launch);
    if (!range.local || !mayJoin || size[0] >= kNarrowestRow || !std::has_single_bit(size[0])) return {size};
    const auto joined = wholeVectorsDividing(range.global[0], longestSide(launch, device, workers, size, 0));
    size[0] = joined.value_or(size[0]);
    return {.size = size, .hasLoneItems = joined && launch.kernel.cooperates};
  }
  if (size[0] == 1 || size[1] * size[2] != 1 || range.global[1] < kNarrowestRow) return {size};
  return {size, sideWithin(range.global[1], longestSide(launch, device, workers, {1, 1, 1}, 1), /*mustDivide=*/false)};
}

}  // namespace clarify::cpu
