#pragma once

#include <llvm/IR/Function.h>

#include "compiler/target.hpp"

namespace clarify::compiler {

/// Turns the SLEEF and C library primitives, of any vector width, into calls of functions that exist for the target.
void bindExternalCalls(llvm::Function& function, const Target& target);

}  // namespace clarify::compiler
