#pragma once

#include "compiler/compilation.hpp"

namespace clarify::compiler {

/// Runs the stages up to the end of planning, and returns the remarks on the plan. The compilation must not have run
/// any stage yet, and cannot be continued afterwards.
std::string remarksOn(Compilation& compilation);

}  // namespace clarify::compiler
