#pragma once

#include "compiler/analysis/shapes.hpp"

namespace clarify::compiler {

/// Whether some loop may go on until another work-item has done something. Lanes in lockstep would deadlock on a spin
/// lock, and make each other's attempts fail in a compare-and-swap loop.
bool mayHaveSpinLoop(const ShapeAnalysis& shapes);

}  // namespace clarify::compiler
