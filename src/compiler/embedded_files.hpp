#pragma once

#include <string_view>

namespace clarify::compiler {

/// Clang's opencl-c-base.h, followed in memory by a NUL.
std::string_view baseHeader();
/// The bitcode of the built-in library.
std::string_view builtinLibrary();

}  // namespace clarify::compiler
