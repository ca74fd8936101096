#pragma once

#include <llvm/IR/Module.h>

namespace clarify::compiler {

/// Gives a body to each built-in function that the program calls. Unknown functions stay undefined.
void resolveBuiltins(llvm::Module& program);

}  // namespace clarify::compiler
