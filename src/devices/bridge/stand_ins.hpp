#pragma once

#include "runtime/allocation.hpp"
#include "runtime/operation.hpp"

// Lets the CPU run a launch on copies of its memory.

namespace clarify::bridge {

/// Memory of the host that stands in for an argument's, and counts as written.
std::shared_ptr<Allocation> makeStandIn(AllocationKind kind, size_t size, Origin madeBy);
size_t offsetInAllocation(const Argument& argument);
void pointAt(Argument& argument, std::shared_ptr<Allocation> allocation, size_t offset);

}  // namespace clarify::bridge
