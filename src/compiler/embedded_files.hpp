#pragma once

#include <string_view>

namespace clarify::compiler {

/// Clang's opencl-c-base.h, followed in memory by a NUL.
std::string_view baseHeader();
/// Clang's opencl-c.h, which declares every built-in function. A NUL follows it too.
std::string_view fullHeader();
/// The bitcode of the built-in library.
std::string_view builtinLibrary();

}  // namespace clarify::compiler
