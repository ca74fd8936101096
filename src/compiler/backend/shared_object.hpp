#pragma once

#include <string>
#include <string_view>

namespace clarify::compiler {

/// Links an object file in this process, so no tool chain is needed. It takes over the process's standard output.
/// Throws std::runtime_error.
std::string linkSharedObject(std::string_view object);

}  // namespace clarify::compiler
