#pragma once

#include <functional>

#include "report/call_site.hpp"

namespace clarify {

/// Gives `visit` the file and line of each Python frame of the calling thread, from the innermost outwards, until it
/// returns false. It visits nothing if the thread runs no code of CPython 3.9 or later.
///
/// It never takes the global interpreter lock (GIL), because the thread that holds the GIL may be waiting for this one.
/// A thread's own frames cannot change while it is in an OpenCL call, so they are read directly, as profilers do.
void visitPythonStack(const std::function<bool(HostFrame)>& visit);

/// A hash of where those frames are, which takes far less time than visiting them. Zero if there are none.
uint64_t hashOfPythonStack();

}  // namespace clarify
