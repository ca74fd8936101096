#include "rules/buffers.hpp"

#include <bit>

#include "report/names.hpp"
#include "rules/transfers.hpp"

namespace clarify::rules {
namespace {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointer = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void checkFlagGroups(cl_mem_flags flags, cl_mem_flags known) {
  checkKnownFlags("flags", flags, known, memoryFlagNames);
  for (const cl_mem_flags exclusive :
       {kKernelAccess, kHostAccess, kHostPointer & ~CL_MEM_ALLOC_HOST_PTR, kHostPointer & ~CL_MEM_COPY_HOST_PTR}) {
    checkExclusiveFlags("flags", flags, exclusive, memoryFlagNames);
  }
}

[[noreturn]] void wrongKind(std::string_view parameter, const MemoryFacts& memory, std::string_view expected) {
  Refusal(Rule::WrongHandleKind, CL_INVALID_MEM_OBJECT, "{} is a {}, but must be {}", parameter,
          constantName(memory.type), expected)
      .help("buffers and images have separate calls; clEnqueueCopyBufferToImage and its inverse copy between them")
      .raise();
}

}  // namespace

void checkMemoryFlags(cl_mem_flags flags) { checkFlagGroups(flags, kKernelAccess | kHostAccess | kHostPointer); }

void checkHostPointer(cl_mem_flags flags, const void* hostPointer) {
  const cl_mem_flags asking = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  if (asking && !hostPointer) {
    Refusal(Rule::HostPointerMismatch, CL_INVALID_HOST_PTR, "flags has {}, but host_ptr is NULL",
            memoryFlagNames(asking))
        .help("pass the host's data, or drop the flag")
        .raise();
  }
  if (!asking && hostPointer) {
    Refusal(Rule::HostPointerMismatch, CL_INVALID_HOST_PTR, "host_ptr is given, but no flag says what to do with it")
        .note("flags is {}", memoryFlagNames(flags))
        .help("add CL_MEM_COPY_HOST_PTR to copy the data, or CL_MEM_USE_HOST_PTR to use it in place")
        .raise();
  }
}

void checkAllocationSize(size_t size, Devices devices, cl_int code) {
  checkNotZero("size", size, code);
  const DeviceFacts& largest = **std::ranges::max_element(devices, {}, &DeviceFacts::maxAllocation);
  if (size <= largest.maxAllocation) return;
  Refusal refusal(Rule::AllocationTooLarge, code, "{} bytes are more than {} can allocate at once", size, largest.name);
  refusal.note("CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}", largest.maxAllocation);
  if (static_cast<int64_t>(size) < 0) refusal.note("as a signed number the size is {}", static_cast<int64_t>(size));
  refusal.help("check how the size is computed, or split the data over several objects").raise();
}

void checkMemoryIsLeft(size_t size, size_t used, Devices devices) {
  size_t total = 0;
  for (const DeviceFacts* device : devices) {
    // A CPU has the host's memory, whose pages cost nothing until they are touched.
    if (device->type == CL_DEVICE_TYPE_CPU) return;
    total += device->globalMemory;
  }
  if (used + size <= total) return;
  Refusal(Rule::DeviceMemoryExceeded, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} more bytes do not fit in the memory of {}",
          size, join(devices, " and ", [](const DeviceFacts* device) { return device->name; }))
      .note("the context's memory objects already take {} bytes of {}", used, total)
      .note("many drivers only refuse the first command that uses the object")
      .help("release objects that are no longer needed, or work on the data in parts")
      .raise();
}

cl_mem_flags inheritFlags(cl_mem_flags flags, const MemoryFacts& parent) {
  checkFlagGroups(flags, kKernelAccess | kHostAccess);
  for (const cl_mem_flags group : {kKernelAccess, kHostAccess}) {
    const cl_mem_flags own = flags & group;
    const cl_mem_flags limit = parent.flags & group;
    if (!own) flags |= limit;
    if (!own || !limit || own == limit || limit == CL_MEM_READ_WRITE || own == CL_MEM_HOST_NO_ACCESS) continue;
    Refusal(Rule::FlagsExceedParent, CL_INVALID_VALUE, "flags has {}, but the object that this one is made of has {}",
            memoryFlagNames(own), memoryFlagNames(limit))
        .help("pass 0 to inherit its flags, or create that object with wider access")
        .raise();
  }
  return flags | (parent.flags & kHostPointer);
}

void checkSubBuffer(const MemoryFacts& parent, const cl_buffer_region& region, Devices devices) {
  if (parent.isSubBuffer) {
    Refusal(Rule::NestedSubBuffer, CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer")
        .help("use the buffer that it is part of, with origin {}", parent.rootOffset + region.origin)
        .raise();
  }
  checkRange("buffer", parent.size, region.origin, region.size);
  checkNotZero("the region's size", region.size, CL_INVALID_BUFFER_SIZE);
  checkSubBufferAlignment("the sub-buffer", region.origin, devices);
}

void checkSubBufferAlignment(std::string_view parameter, size_t origin, Devices devices) {
  const DeviceFacts& laxest = **std::ranges::min_element(devices, {}, &DeviceFacts::baseAlignment);
  const size_t excess = origin % laxest.baseAlignment;
  if (excess == 0) return;
  Refusal(Rule::MisalignedSubBuffer, CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "{} starts at byte {}, which is no multiple of {}", parameter, origin, laxest.baseAlignment)
      .note("CL_DEVICE_MEM_BASE_ADDR_ALIGN of {} is {} bits", laxest.name, 8 * laxest.baseAlignment)
      .help("use origin {} or {}, or pass the whole buffer and an offset to the kernel", origin - excess,
            origin - excess + laxest.baseAlignment)
      .raise();
}

void checkIsBuffer(std::string_view parameter, const MemoryFacts& memory) {
  if (memory.isImage()) wrongKind(parameter, memory, "a buffer");
}

void checkIsImage(std::string_view parameter, const MemoryFacts& memory) {
  if (!memory.isImage()) wrongKind(parameter, memory, "an image");
}

cl_device_svm_capabilities svmCapabilitiesFor(cl_svm_mem_flags flags) {
  return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
         (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
         (flags & CL_MEM_SVM_ATOMICS ? CL_DEVICE_SVM_ATOMICS : 0);
}

bool hasSystemSvm(Devices devices) {
  return std::ranges::any_of(
      devices, [](const DeviceFacts* device) { return (device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0; });
}

void checkHasSvm(Devices devices, cl_device_svm_capabilities needed) {
  if (std::ranges::any_of(devices, [&](const DeviceFacts* device) { return (device->svm & needed) == needed; })) return;
  unsupportedFeature(needed == CL_DEVICE_SVM_COARSE_GRAIN_BUFFER ? "SVM" : "that kind of SVM",
                     "CL_DEVICE_SVM_CAPABILITIES")
      .raise();
}

void checkSvmAllocation(cl_svm_mem_flags flags, size_t size, size_t alignment, Devices devices) {
  constexpr size_t kLargestAlignment = 4096;
  checkFlagGroups(flags, kKernelAccess | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  if ((flags & CL_MEM_SVM_ATOMICS) && !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER)) {
    Refusal(Rule::ConflictingFlags, CL_INVALID_VALUE,
            "flags has CL_MEM_SVM_ATOMICS without CL_MEM_SVM_FINE_GRAIN_BUFFER")
        .help("set both, or neither")
        .raise();
  }
  checkHasSvm(devices, svmCapabilitiesFor(flags));
  checkAllocationSize(size, devices, CL_INVALID_BUFFER_SIZE);
  if (alignment == 0 || (std::has_single_bit(alignment) && alignment <= kLargestAlignment)) return;
  Refusal(Rule::BadSvmAlignment, CL_INVALID_VALUE, "alignment is {}, but must be a power of two up to {}", alignment,
          kLargestAlignment)
      .help("pass 0 for an alignment that suits every OpenCL type")
      .raise();
}

Refusal notSvmPointer(std::string_view parameter, const void* pointer, cl_int code) {
  return Refusal(Rule::NotSvmPointer, code, "{} is not a live SVM allocation of this context", parameter)
      .note("its value is {}", pointer)
      .help("pass a pointer that clSVMAlloc returned and that has not been freed");
}

}  // namespace clarify::rules
