#pragma once

#include <llvm/IR/Module.h>

namespace clarify::compiler {

/// Turns the instructions that read and write images into calls of OpenCL C's functions. The translator can do that
/// only for images that it has made plain pointers of.
void lowerImageAccesses(llvm::Module& module);

}  // namespace clarify::compiler
