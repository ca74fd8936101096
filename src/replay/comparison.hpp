#pragma once

#include "replay/replayed_memory.hpp"

namespace clarify::replay {

/// Reads all the memory back. Gives some lines for each argument that differs from the capture, and nothing if none
/// does.
std::string describeDifferences(const capture::Description& description, ReplayedMemory& memory,
                                const rules::Tolerance& tolerance);

}  // namespace clarify::replay
