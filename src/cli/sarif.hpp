#pragma once

#include "cli/notes.hpp"

// SARIF 2.1.0 is the format in which code hosts take the results of analysers.

namespace clarify::cli {

/// Returns the file to write for the name that the user gave, which has a rank added in a parallel job. Throws
/// std::runtime_error if that cannot be written, or holds something else than SARIF.
std::filesystem::path startSarifFile(std::filesystem::path name);

/// Files under the working directory get relative names, since that is usually the root of the repository.
void writeSarifFile(const std::filesystem::path& path, const std::vector<Finding>& findings);

}  // namespace clarify::cli
