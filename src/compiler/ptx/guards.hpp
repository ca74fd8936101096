#pragma once

#include "compiler/ptx/entry.hpp"

// Guarded code tests each access. A bad write is dropped and a bad read gives zero, as on the CPU. Until the code has
// been optimised, a fault is noted by a call of Primitive::FaultIf, which adds no control flow. Its operands are the
// condition, the number of the PossibleFault and the offset.

namespace clarify::compiler::ptx {

/// Says why a kernel cannot have guarded code, in words that follow "since".
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Inlines the program's own functions into the entry, and adds the tests. Throws Unsupported.
CheckTables addGuards(const Entry& entry, const KernelInfo& kernel, const Variant& variant);

/// Replaces the calls of Primitive::FaultIf by code that fills in the records.
void lowerFaults(const Entry& entry);

}  // namespace clarify::compiler::ptx
