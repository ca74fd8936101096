#pragma once

#include <llvm/IR/Module.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// Returns diagnostics, in Clang's format, for the errors that show only after linking: undefined functions and
/// variables, calls that disagree with a definition, recursion, and inline assembly. Empty if there are none.
std::string findLinkErrors(llvm::Module& program, const std::vector<SourceUnit>& units);

}  // namespace clarify::compiler
