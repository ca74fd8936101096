#pragma once

#include "report/call_site.hpp"

namespace clarify {

bool isPythonThread();

/// The innermost line that this thread runs in a Python program, not counting installed packages. If the thread has
/// let go of the interpreter for this call, the line is only known if `mayWait` allows taking it back.
std::optional<HostPlace> currentPythonLine(bool mayWait);

}  // namespace clarify
