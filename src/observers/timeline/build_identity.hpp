#pragma once

#include "runtime/timekeeper.hpp"

namespace clarify::timeline {

/// Equal for builds that must give the same result. Zero if that cannot be told.
uint64_t identityOf(const BuiltProgram& built);

}  // namespace clarify::timeline
