#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "protocol/messages.hpp"

// The vectoriser runs several work-items at once, one in each lane of a vector. A plan holds all that it has decided
// about one variant of a kernel. It is plain data, and refers to no IR.

namespace clarify::compiler {

/// Why a kernel runs one work-item at a time.
enum class ScalarReason : uint8_t {
  None,
  OneLaneAllowed,  ///< The group size, the size of private memory or a constraint allows no more.
  SpinLoop,        ///< A loop may wait for another work-item.
  TooCostly,       ///< The cost model expects scalar code to be faster.
  AlongRows,       ///< The iterations of each work-item's own loop are vectorised instead.
  Measured,        ///< Scalar code is on trial against the planner's choice, or has won.
};

enum class AccessKind : uint8_t { Load, Store, Atomic };

/// How one memory access is made for all lanes.
enum class AccessStrategy : uint8_t {
  Uniform,    ///< All operands are the same in every lane, so the instruction stays scalar.
  Broadcast,  ///< All lanes have one address. A load gives its value to every lane, and the last lane's store wins.
  Dense,      ///< One vector load or store covers all lanes, with a shuffle if they are not exactly side by side.
  Permute,    ///< Whole registers are loaded from local memory and permuted if that suffices, and else gathered.
  Gather,     ///< Gather instructions.
  Scatter,    ///< Scatter instructions.
  Reduction,  ///< The lanes' operands are summed, and one atomic operation applies the sum.
  Unrolled,   ///< A scalar access for each lane, in straight-line code.
  LaneLoop,   ///< A loop over the active lanes. It works for every access.
};

struct AccessPlan {
  AccessKind kind = AccessKind::Load;
  /// The bytes from one lane's address to the next lane's, if that is proven or likely.
  std::optional<int64_t> stride;
  AccessStrategy strategy = AccessStrategy::LaneLoop;
  /// Broadcast and Dense may need a test at run time, of the stride or of the mask. This is used when the test fails.
  std::optional<AccessStrategy> fallback;

  bool operator==(const AccessPlan&) const = default;
};

struct Plan {
  LaneChoice choice;
  /// Scalar operations on the elements of a vector type are first joined into vector operations.
  bool joinsElements = false;
  ScalarReason scalarReason = ScalarReason::None;
  std::optional<LaneChoice> rejected;  ///< The best vector form, if even that was too costly.
  /// One for each load, store and atomic operation, in the order in which the vector code runs them. Empty at width 1.
  std::vector<AccessPlan> accesses;

  bool operator==(const Plan&) const = default;
};

/// The decisions that are taken away from the planner.
struct PlanConstraints {
  unsigned lanes = 0;               ///< Zero leaves the width to the planner.
  bool packsVectors = false;        ///< If this is false and `lanes` is 0, the planner chooses.
  std::optional<Plan> plan;         ///< A whole plan. If it lists no accesses, those are still planned.
  std::optional<LaneChoice> rival;  ///< As in CodeRequest.
};

/// A choice of lanes, together with the facts of the variant that vector code depends on.
struct LaneLayout : LaneChoice {
  LaneLayout(const LaneChoice& choice, const Variant& variant)
      : LaneChoice(choice),
        groupSize(variant.groupSize),
        largeRange(variant.largeRange),
        hasAlignedIds(variant.hasAlignedIds),
        isFlat(variant.isFlat) {
    if (variant.isRowOrColumn) groupSize[1 - dimension] = 1;
  }

  std::array<uint32_t, 3> groupSize;  ///< Zeros if only the launch knows it.
  bool largeRange;
  bool hasAlignedIds;
  bool isFlat;

  /// How far the code counts in one dimension, or zero if only the launch knows.
  uint32_t extent(unsigned d) const {
    if (!isFlat) return groupSize[d];
    return d == 0 ? groupSize[0] * groupSize[1] * groupSize[2] : 1;
  }
  /// Whether no vector has lanes beyond the end of the group.
  bool fillsAllVectors() const { return extent(dimension) != 0 && extent(dimension) % lanes == 0; }
};

}  // namespace clarify::compiler
