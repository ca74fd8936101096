#pragma once

#include "support/spirv_binary.hpp"

namespace clarify::compiler {

/// Finds what the device lacks, and the faults at which the translator would not name an instruction. Throws
/// std::runtime_error.
void precheck(const spirv::Binary& module);

}  // namespace clarify::compiler
