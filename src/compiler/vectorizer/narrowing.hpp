#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// C computes with bytes as 32-bit integers. Where the results provably fit in 16 bits, this computes them in 16, so
/// that a register holds twice as many lanes.
void narrowByteArithmetic(llvm::Function& item);

}  // namespace clarify::compiler
