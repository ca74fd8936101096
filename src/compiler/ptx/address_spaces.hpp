#pragma once

#include <llvm/IR/Function.h>

namespace clarify::compiler::ptx {

/// Changes the address spaces of spir64 to those of PTX, in the only function that has a body. Constants lie in global
/// memory, and private pointers are generic ones. Throws Unsupported.
void useAddressSpacesOfPtx(llvm::Function& function);

}  // namespace clarify::compiler::ptx
