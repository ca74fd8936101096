#pragma once

#include "report/report.hpp"

// What can go wrong between Clarify and the process that it lives in.

namespace clarify::rules {

Refusal usedAfterFork();
Report neverReached(std::string_view command);
/// `excess` says which limit the program has passed.
Refusal compilerLimit(std::string_view excess);
/// `excess` says which limit of the process the compiler has reached.
Refusal compilerUlimit(std::string_view excess);

}  // namespace clarify::rules
