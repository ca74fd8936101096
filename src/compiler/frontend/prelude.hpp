#pragma once

#include "protocol/module.hpp"

namespace clarify::compiler {

/// The header in kSystemFolder that is included before each source.
inline constexpr std::string_view kPreludeName = "clarify-prelude.h";

/// That header's text. It declares the built-in functions that Clang does not declare by itself.
std::string preludeFor(const SourceUnit& unit);

}  // namespace clarify::compiler
