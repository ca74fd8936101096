#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

// The names that the user knows, for symbols that a compiler has mangled.

namespace clarify::compiler {

/// With its class and parameters, as in `Grid::at(int) const`.
std::string readableName(llvm::StringRef symbol);

/// The name of a variable that is not on the stack. That of a function's variable does not include the function.
std::string variableName(llvm::StringRef symbol);

}  // namespace clarify::compiler
