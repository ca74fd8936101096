#pragma once

#include "compiler/sub_groups/exchange.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Emits the vector instructions of an exchange. Every kind of code uses them, so even the rounding of a sum is the
/// same in all. The exchange's value is a vector with an element for each lane, and so is its operand unless that is
/// uniform. `mask` has the active lanes. The result is a scalar if `Exchange::isUniform` holds.
llvm::Value* exchangeInRegisters(Builder& builder, const Exchange& exchange, llvm::Value* mask, const Target& target);

}  // namespace clarify::compiler
