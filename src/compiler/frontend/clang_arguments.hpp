#pragma once

#include "protocol/messages.hpp"

namespace clarify::compiler {

inline constexpr std::string_view kSystemFolder = "/<clarify>/";

/// The cc1 command line for build options that the driver has validated.
std::vector<std::string> clangArguments(const SourceUnit& unit, const Dialect& dialect);

}  // namespace clarify::compiler
