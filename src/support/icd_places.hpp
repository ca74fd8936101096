#pragma once

#include <string>
#include <vector>

// Where an ICD loader finds drivers. A place is an .icd file, a folder of them, or a library.

namespace clarify {

/// The places that the loaders' variables name, or else the system's folder. Paths are made absolute.
std::vector<std::string> loaderPlaces();

/// Reads a value as ocl-icd reads OCL_ICD_VENDORS. In particular, the bare name of an .icd file is looked for first in
/// the vendors folder and then in the working directory, and the bare name of a library is left to dlopen.
std::string resolveIcdPlace(const std::string& value);

}  // namespace clarify
