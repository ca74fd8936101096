#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Lines for a build log that say, by source line, how the kernel is vectorised. `prepared` has its debug locations,
/// and `obstacle` is why the layout has one lane, if it has.
std::string remarksOn(const std::string& kernel, llvm::Function& prepared, const LaneLayout& layout,
                      std::string_view obstacle, const Target& target);

}  // namespace clarify::compiler
