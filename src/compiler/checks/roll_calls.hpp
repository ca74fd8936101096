#pragma once

#include "compiler/checks/check_writer.hpp"

// A launch that does not end is in a loop, so only loops need to say where they are. The calls are added after the
// optimiser has run, which thus treats the loops as it would without them.

namespace clarify::compiler {

/// Gives each loop a site, while the debug information still tells its line.
void numberLoops(llvm::Function& item, CheckWriter& writer);
/// Adds a call of Primitive::RollCall to each of those loops that is not known to be short.
void addRollCalls(llvm::Function& item);

}  // namespace clarify::compiler
