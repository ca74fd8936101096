#pragma once

#include "cli/session.hpp"

// What --kernel and --launch choose, for checking, debugging or capturing.

namespace clarify::cli {

/// No kernels stand for all, and so does launch 0. Returns the flag that the driver raises at a chosen launch.
FlagFile selectLaunches(Session& session, const Words& kernels, unsigned launch);
/// A misspelt kernel would otherwise pass for a run without findings. `purpose` is a word such as "checked".
void warnOfUnmatchedChoice(const Words& kernels, unsigned launch, const Notes& notes, bool hasChosen,
                           std::string_view purpose);

}  // namespace clarify::cli
