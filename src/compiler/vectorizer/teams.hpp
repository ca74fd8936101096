#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/plan.hpp"

// Kernels divide an id by a power of two to form teams, such as warps or the rows of a tile. If no vector spans two
// teams, the quotient is uniform and the remainder is linear.

namespace clarify::compiler {

/// The size of the smallest team that fills a register, or kMaxLanes. Vectors along x must be no wider.
unsigned narrowestTeam(llvm::Function& item, const Variant& variant);

/// Rewrites those quotients and remainders so that their shapes can be seen.
void exposeTeams(llvm::Function& item, const LaneLayout& layout);

}  // namespace clarify::compiler
