#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// Makes the work-items of a sub-group take each step together, as those of a warp do, as far as they can tell through
/// local memory and volatile accesses. It puts a meeting before each such access, except where only reads of them lie
/// between two barriers.
void meetBeforeSharedAccesses(llvm::Function& item);

}  // namespace clarify::compiler
