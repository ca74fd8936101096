#pragma once

#include "rules/allocation_facts.hpp"
#include "rules/device_facts.hpp"
#include "rules/parameters.hpp"

// Rules for unified shared memory, and those that it shares with SVM.

namespace clarify::rules {

bool hasUsm(const DeviceFacts& device, AllocationKind kind);
/// It is enough if one of the devices has it. Without a kind, any will do.
void checkHasUsm(Devices devices, std::optional<AllocationKind> kind = std::nullopt);

/// `devices` are the one that the call names, or else those of the context. Gives the allocation's flags.
cl_bitfield checkUsmAllocation(AllocationKind kind, const cl_properties* properties, size_t size, size_t alignment,
                               Devices devices);

/// The kind of USM that a name of clSetKernelExecInfo lets a kernel reach through any pointer.
std::optional<AllocationKind> indirectKindOf(cl_kernel_exec_info name);

/// For a pointer that cannot be freed. `around` is the live allocation that it points into, if there is one.
Refusal notUsmPointer(const void* pointer, const AllocationFacts* around);
Refusal freedAllocation(std::string_view parameter, const AllocationFacts& allocation);

/// `size` bytes from the pointer, which is in the allocation or just past it, must lie in it.
void checkInAllocation(std::string_view parameter, const AllocationFacts& allocation, const void* pointer, size_t size);

/// `owner` is the device that the allocation was made for, or in whose driver it was made. It may be null.
Refusal inaccessibleAllocation(std::string_view parameter, const AllocationFacts& allocation, const DeviceFacts* owner,
                               const DeviceFacts& user);

}  // namespace clarify::rules
