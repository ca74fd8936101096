#pragma once

#include "report/report.hpp"

// Refusals and warnings about the application's process: forks, limits and the environment.

namespace clarify::rules {

Refusal usedAfterFork();
Report neverReached(std::string_view command, int exitStatus);
/// `excess` says which limit the program has passed.
Refusal compilerLimit(std::string_view excess);
/// `excess` says which limit of the process the compiler has reached.
Refusal compilerUlimit(std::string_view excess);

}  // namespace clarify::rules
