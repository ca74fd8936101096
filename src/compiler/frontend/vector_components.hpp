#pragma once

#include <llvm/IR/Module.h>

// Clang accesses a component of a vector in memory by loading the whole vector, and for an assignment by storing all
// of it back. Other work-items may own the other components, so these functions rewrite such accesses. They expect
// Clang's unoptimised output, and leave private vectors whole so that those can stay in registers.

namespace clarify::compiler {

/// Makes an assignment to components write only those components.
void narrowComponentStores(llvm::Module& module);

/// Makes a read of components read only those components. Only the race detector can tell the difference.
void narrowComponentLoads(llvm::Module& module);

/// The size of the whole vector if the instruction is one of the narrowed accesses, and otherwise 0.
uint32_t sizeOfEnclosingVector(const llvm::Instruction& access);

}  // namespace clarify::compiler
