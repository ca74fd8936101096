#pragma once

#include <array>

#include "rewrite/folded_function.hpp"

namespace clarify::rewrite {

/// Rewrites a kernel so that each of its work-items does the work of up to `fold` of those in a group of `size`.
/// The result takes the same arguments. Launch as many groups, each one row of at least volume / `fold` work-items and
/// at most that volume. Folded work-item i runs on real one i % row, so a row of whole warps keeps each warp together.
/// Throws Declined.
FoldedKernel foldKernel(const KernelSurvey& survey, const std::array<size_t, 3>& size, size_t fold);

}  // namespace clarify::rewrite
