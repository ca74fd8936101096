#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// Makes the work-items of a sub-group take each step together, as those of a warp do. It puts a meeting before each
/// access of local or global memory, except where only reads lie between two barriers.
void meetBeforeSharedAccesses(llvm::Function& item);

}  // namespace clarify::compiler
