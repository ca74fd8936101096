#pragma once

#include "compiler/ptx/entry.hpp"

namespace clarify::compiler::ptx {

/// Makes the tests of neighbouring accesses together, before the first of them. If all pass, a copy of the accesses
/// runs that has no tests, so that the GPU can have them all under way at once.
void addSureBlocks(const Entry& entry);

}  // namespace clarify::compiler::ptx
