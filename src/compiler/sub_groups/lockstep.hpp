#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// Whether a kernel that has been inlined and put in SSA form could tell if it is in lockstep. It could if it has a
/// volatile store, or if two accesses of one object, of which one writes, have no barrier between them.
bool mayRelyOnLockstep(llvm::Function& inlined);

/// Makes the work-items of a sub-group take each step together, as those of a warp do. It puts a meeting before each
/// access of local or global memory, except where only reads lie between two barriers.
void meetBeforeSharedAccesses(llvm::Function& item);

}  // namespace clarify::compiler
