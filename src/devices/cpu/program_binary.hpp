#pragma once

#include "protocol/messages.hpp"

// What CL_PROGRAM_BINARIES gives. docs/architecture.md describes the format.

namespace clarify::cpu {

std::string writeProgramBinary(const Module& module);

/// A binary from another version of the compiler is built again from the sources in it. Throws a Refusal that says
/// why a binary cannot be used.
Module readProgramBinary(std::string_view binary, const Dialect& dialect);
/// Whichever compiler made it.
Module readStoredModule(std::string_view binary);

}  // namespace clarify::cpu
