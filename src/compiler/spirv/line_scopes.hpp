#pragma once

#include "support/spirv_binary.hpp"

// The translator keeps the place of an OpLine only inside the scope of an extended instruction set for debugging, and
// never its file. This makes a module whose only debug information is OpLine.

namespace clarify::compiler {

struct SpirvPlace {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

struct ModuleWithLines {
  std::vector<uint32_t> words;
  std::vector<SpirvPlace> places;  ///< Line N of the translated module stands for `places[N - 1]`.
};

bool hasDebugInstructions(const spirv::Binary& module);
/// Removes the instructions of the sets for debugging, and gives each block one and the same scope in their place.
ModuleWithLines keepOnlyLines(const spirv::Binary& module);

}  // namespace clarify::compiler
