#pragma once

#include "compiler/vectorizer/shapes.hpp"

namespace clarify::compiler {

/// Whether some loop may go on until another work-item has done something. Lanes in lockstep would deadlock on a spin
/// lock, and fight each other in a compare-and-swap loop.
bool mayWaitForOtherItems(const ShapeAnalysis& shapes);

}  // namespace clarify::compiler
