#pragma once

#include "toolchain/toolchain.hpp"

// What CL_PROGRAM_BINARIES gives. docs/architecture.md describes the format.

namespace clarify::toolchain {

std::string writeProgramBinary(const Module& module);

/// A binary from another version of the compiler is built again from the sources in it. Throws a Refusal that says
/// why a binary cannot be used.
Module readProgramBinary(std::string_view binary, const Dialect& dialect, const Toolchain& toolchain);
/// The module as it is stored, whichever compiler made it.
Module readStoredModule(std::string_view binary);

}  // namespace clarify::toolchain
