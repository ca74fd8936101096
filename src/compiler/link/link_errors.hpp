#pragma once

#include <llvm/IR/Module.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// Diagnostics, in Clang's form, for what no single unit shows: undefined functions and variables, calls that
/// disagree with a definition, recursion, and inline assembly. Empty when the program can run.
std::string findLinkErrors(llvm::Module& program, const std::vector<SourceUnit>& units);

}  // namespace clarify::compiler
