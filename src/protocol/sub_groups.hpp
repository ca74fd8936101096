#pragma once

#include "protocol/messages.hpp"

// How a group is divided into sub-groups. Each is a run of consecutive linear local ids, and only the last is shorter.

namespace clarify {

/// The sizes that a kernel may require, and that a device may have.
inline constexpr std::array<uint32_t, 5> kSubGroupSizes = {4, 8, 16, 32, 64};
inline constexpr uint32_t kUsualSubGroupSize = 16;

inline bool isSubGroupSize(uint64_t size) { return std::ranges::count(kSubGroupSizes, size) != 0; }

using GroupSize = std::array<uint64_t, 3>;

/// Unless the size is fixed, no sub-group of a whole group spans two rows, which keeps neighbouring ids together.
inline uint32_t subGroupSize(const KernelInfo& kernel, const GroupSize& group) {
  if (kernel.fixedSubGroupSize != 0) return kernel.fixedSubGroupSize;
  const uint64_t row = group[0];
  return std::clamp<uint64_t>(group[1] * group[2] == 1 ? row : row & -row, 1, kUsualSubGroupSize);
}

inline uint64_t subGroupCount(const KernelInfo& kernel, const GroupSize& group) {
  const uint32_t size = subGroupSize(kernel, group);
  return (group[0] * group[1] * group[2] + size - 1) / size;
}

/// The size of the sub-groups in a long group of one dimension.
inline uint32_t widestSubGroup(const KernelInfo& kernel) { return subGroupSize(kernel, {kMaxGroupSize, 1, 1}); }

/// Fills in the variant's facts about sub-groups. `lastRow` is the size in x of a smaller last group, or zero.
inline void fitSubGroups(Variant& variant, const KernelInfo& kernel, const GroupSize& group, uint64_t lastRow = 0) {
  variant.isInLockstep = kernel.movesInLockstep && variant.joinedWidth == 0;
  if (!kernel.usesSubGroups && !variant.isInLockstep) return;
  const uint32_t size = variant.subGroupSize = subGroupSize(kernel, group);
  const bool mayBeVector = variant.kind == CodeKind::Fast || variant.kind == CodeKind::Screening;
  variant.isFlat =
      kernel.usesSubGroups && mayBeVector && group[1] * group[2] > 1 && (group[0] % size != 0 || lastRow % size != 0);
}

}  // namespace clarify
