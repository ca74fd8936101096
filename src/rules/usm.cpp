#include "rules/usm.hpp"

#include <CL/cl_ext.h>

#include <bit>

#include "report/names.hpp"
#include "rules/buffers.hpp"
#include "rules/transfers.hpp"

namespace clarify::rules {
namespace {

std::string_view queryFor(AllocationKind kind) {
  if (kind == AllocationKind::Host) return "CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL";
  return kind == AllocationKind::Device ? "CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL"
                                        : "CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL";
}

cl_bitfield checkAllocationFlags(AllocationKind kind, const cl_properties* list) {
  constexpr cl_bitfield kPlacements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  const Properties properties =
      readProperties(list, {{CL_MEM_ALLOC_FLAGS_INTEL, "CL_MEM_ALLOC_FLAGS_INTEL"}}, CL_INVALID_PROPERTY);
  const cl_bitfield flags = properties.empty() ? 0 : properties.begin()->second;
  checkKnownFlags("CL_MEM_ALLOC_FLAGS_INTEL", flags,
                  CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (kind == AllocationKind::Shared ? kPlacements : 0),
                  allocationFlagNames, CL_INVALID_PROPERTY);
  if ((flags & kPlacements) != kPlacements) return flags;
  Refusal(Rule::ConflictingFlags, CL_INVALID_PROPERTY, "CL_MEM_ALLOC_FLAGS_INTEL has both of {}",
          allocationFlagNames(kPlacements))
      .help("keep the one for the side that touches the memory first")
      .raise();
}

size_t offsetIn(const AllocationFacts& allocation, const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(allocation.start);
}

}  // namespace

bool hasUsm(const DeviceFacts& device, AllocationKind kind) {
  const UsmCapabilities& usm = device.usm;
  if (kind == AllocationKind::Shared) return (usm.shared | usm.crossDevice) != 0;
  return (kind == AllocationKind::Host ? usm.host : usm.device) != 0;
}

void checkHasUsm(Devices devices, std::optional<AllocationKind> kind) {
  // A device that has USM at all has device allocations.
  const AllocationKind needed = kind.value_or(AllocationKind::Device);
  if (std::ranges::any_of(devices, [&](const DeviceFacts* device) { return hasUsm(*device, needed); })) return;
  unsupportedFeature(kind ? nameOf(*kind) : "unified shared memory", queryFor(needed)).raise();
}

cl_bitfield checkUsmAllocation(AllocationKind kind, const cl_properties* properties, size_t size, size_t alignment,
                               Devices devices) {
  constexpr size_t kLargestType = sizeof(cl_long16);
  checkHasUsm(devices, kind);
  if (alignment != 0 && (!std::has_single_bit(alignment) || alignment > kLargestType)) {
    Refusal(Rule::BadUsmAlignment, CL_INVALID_VALUE, "alignment is {}, but must be a power of two up to {}", alignment,
            kLargestType)
        .help("pass 0 for an alignment that suits every OpenCL type")
        .raise();
  }
  const cl_bitfield flags = checkAllocationFlags(kind, properties);
  for (const DeviceFacts* device : devices) {
    if (hasUsm(*device, kind)) checkAllocationSize(size, std::array{device}, CL_INVALID_BUFFER_SIZE);
  }
  return flags;
}

std::optional<AllocationKind> indirectKindOf(cl_kernel_exec_info name) {
  switch (name) {
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: return AllocationKind::Host;
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL: return AllocationKind::Device;
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: return AllocationKind::Shared;
    default: return std::nullopt;
  }
}

Refusal notUsmPointer(const void* pointer, const AllocationFacts* around) {
  Refusal refusal(Rule::NotUsmPointer, CL_INVALID_VALUE, "ptr is not the start of a USM allocation of this context");
  if (!around) {
    return refusal.note("its value is {}", pointer)
        .help("free memory with the allocator that made it, and USM in the context that it was made in");
  }
  refusal.note("it points {} bytes into the {}", offsetIn(*around, pointer), around->text());
  if (!around->isUsm()) return refusal.help("free SVM with clSVMFree");
  return refusal.help("pass the pointer that {} returned", around->madeBy.call);
}

Refusal freedAllocation(std::string_view parameter, const AllocationFacts& allocation) {
  Refusal refusal(Rule::FreedAllocation, CL_INVALID_VALUE, "{} points to {} that was already freed", parameter,
                  nameOf(allocation.kind));
  refusal.note("it was {}", allocation.text());
  if (allocation.freedBy) refusal.note("it was freed by {}", *allocation.freedBy);
  return refusal.help("free it once, after its last use");
}

void checkInAllocation(std::string_view parameter, const AllocationFacts& allocation, const void* pointer,
                       size_t size) {
  const size_t offset = offsetIn(allocation, pointer);
  if (size <= allocation.size - offset) return;
  try {
    checkRange(format("the {} of {}", nameOf(allocation.kind), parameter), allocation.size, offset, size);
  } catch (Refusal& refusal) {
    refusal.note("it was made by {}", allocation.madeBy);
    throw;
  }
}

Refusal inaccessibleAllocation(std::string_view parameter, const AllocationFacts& allocation, const DeviceFacts* owner,
                               const DeviceFacts& user) {
  Refusal refusal(Rule::InaccessibleAllocation, CL_INVALID_OPERATION, "{} points to {} that {} cannot reach", parameter,
                  nameOf(allocation.kind), user.name);
  refusal.note("it is {}", allocation.text());
  if (!allocation.isUsm()) {
    return refusal
        .note("SVM belongs to one driver's device, and this was made for {}",
              owner ? owner->name : "Clarify's CPU device")
        .help("give this device a context of its own, or use a buffer");
  }
  if (!hasUsm(user, allocation.kind))
    return refusal.note("{} of that device is 0", queryFor(allocation.kind)).help("use a buffer on that device");
  if (owner) refusal.note("it was made for another device, which is {}", owner->name);
  return refusal.help("allocate device USM for this device, and copy with clEnqueueMemcpyINTEL");
}

}  // namespace clarify::rules
