#pragma once

#include "report/call_site.hpp"

namespace clarify {

/// The calling thread's frames of Python, from the innermost to a few of the user's own. Empty if it runs no Python.
std::vector<HostFrame> currentPythonFrames();

/// The frame that best explains an OpenCL call. That is the innermost of the user's own code. If the whole program is
/// an installed package, it is the innermost outside the OpenCL binding. There must be a frame.
HostPlace pythonPlaceIn(const std::vector<HostFrame>& frames);

/// Whether the process is Python's own interpreter, as opposed to a program that embeds it.
bool isPythonProgram();

}  // namespace clarify
