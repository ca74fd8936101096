#pragma once

#include "report/call_site.hpp"

namespace clarify {

/// The line of Python that best explains the calling thread's OpenCL call, or nothing if the thread runs no Python.
/// That is the innermost line of the user's own code. If the whole program is an installed package, it is the innermost
/// line outside the OpenCL binding.
std::optional<HostPlace> currentPythonLine();

/// Whether the process is Python's own interpreter, as opposed to a program that embeds it.
bool isPythonProgram();

}  // namespace clarify
