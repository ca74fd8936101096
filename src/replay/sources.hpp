#pragma once

#include <filesystem>

#include "observers/capture/description.hpp"
#include "replay/target.hpp"

namespace clarify::replay {

/// The unit that defines the kernel. Null if the capture has no source or SPIR-V.
capture::Unit* findUnitOfKernel(capture::Description& description);

/// Puts the file in place of that unit's source. Headers that lie beside it come before the captured ones.
void replaceSource(capture::Description& description, const std::filesystem::path& file);

/// For each of the user's files that is gone, this writes the captured lines under the folder, where gdb finds them.
void restoreMissingFiles(const capture::Description& description, const std::filesystem::path& folder);

/// Writes the captured headers under the folder, and may change the working directory to a place in it.
vendor::Owned<cl_program> buildProgram(const Target& target, const capture::Description& description,
                                       const std::filesystem::path& folder);

}  // namespace clarify::replay
