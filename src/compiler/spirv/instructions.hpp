#pragma once

#include <llvm/IR/Module.h>

namespace clarify::compiler {

/// Replaces what the translator leaves and Clang never makes: hints, idle casts, and the instructions for which OpenCL
/// C has no function of the same form.
void lowerSpirvInstructions(llvm::Module& module);

/// Compilers give the atomic functions of OpenCL C 1.2 the scope of a work-group, though they work across the device.
void widenLegacyAtomics(llvm::Module& module);

}  // namespace clarify::compiler
