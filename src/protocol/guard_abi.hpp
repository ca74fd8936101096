#pragma once

#include <array>
#include <cstdint>

// The contract between the driver and guarded code, which is PTX for NVIDIA's GPUs with a test before each access.
//
// The code takes the kernel's own parameters, and then three more: a buffer with a FaultRecord for each PossibleFault,
// a buffer whose first word it sets when it claims a record, and by value a GuardedLaunch that is followed by the
// ArgumentBounds of each parameter.

namespace clarify {

struct GuardedLaunch {
  std::array<uint64_t, 3> globalOffset;
  uint64_t dimensions;
  uint64_t serial;  ///< Never zero.
  uint64_t zero = 0;
};

struct ArgumentBounds {
  uint64_t start;  ///< How far into its object the argument points.
  uint64_t size;   ///< Of the whole object.
};

/// So many bytes come before the records. A bad write goes there, and a bad read drops what it has taken from there.
inline constexpr uint64_t kSinkBytes = 128;

/// It starts as zeros, and all but the first two members only grow. The built-in library declares the same layout.
struct FaultRecord {
  static constexpr unsigned kPieceBits = 22;
  static constexpr unsigned kGroupSizeBits = 16;
  static constexpr uint64_t kBias = uint64_t{1} << 63;
  /// A launch may have this many work-items.
  static constexpr uint64_t kMostItems = (uint64_t{1} << (64 - kPieceBits)) - 1;

  int64_t lowestOffset() const { return static_cast<int64_t>(~lowest ^ kBias); }
  int64_t highestOffset() const { return static_cast<int64_t>(highest ^ kBias); }
  /// The lowest number of a work-item that had the fault. Work-items are numbered group by group.
  uint64_t firstItem() const { return kMostItems - first; }
  int64_t firstOffset() const {
    uint64_t offset = 0;
    for (unsigned i = 0; i < pieces.size(); ++i)
      offset |= (pieces[i] & ((uint64_t{1} << kPieceBits) - 1)) << i * kPieceBits;
    return static_cast<int64_t>(offset);
  }
  uint64_t groupSizeIn(unsigned dimension) const {
    return static_cast<uint16_t>(groupSize >> dimension * kGroupSizeBits);
  }

  uint64_t serial;  ///< Of the launch that has claimed it. Other launches leave it alone until it is cleared.
  uint64_t groupSize;
  uint64_t count;
  uint64_t lowest;
  uint64_t highest;
  uint64_t first;
  /// Each holds a piece of that work-item's offset below the value of `first`, so that their maxima belong together.
  std::array<uint64_t, 3> pieces;
};

}  // namespace clarify
