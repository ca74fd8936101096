#pragma once

#include "rules/memory_facts.hpp"
#include "rules/parameters.hpp"

// Rules for creating memory objects.

namespace clarify::rules {

void checkMemoryFlags(cl_mem_flags flags);
void checkHostPointer(cl_mem_flags flags, const void* hostPointer);
void checkAllocationSize(size_t size, Devices devices, cl_int code);
void checkMemoryIsLeft(size_t size, size_t used, Devices devices);

/// The flags of an object that is made of `parent`, with what it inherits.
cl_mem_flags inheritFlags(cl_mem_flags flags, const MemoryFacts& parent);
void checkSubBuffer(const MemoryFacts& parent, const cl_buffer_region& region, Devices devices);
/// It is enough if one of the devices allows it.
void checkSubBufferAlignment(std::string_view parameter, size_t origin, Devices devices);

void checkIsBuffer(std::string_view parameter, const MemoryFacts& memory);
void checkIsImage(std::string_view parameter, const MemoryFacts& memory);

/// It is enough if one of the devices allows it.
cl_device_svm_capabilities svmCapabilitiesFor(cl_svm_mem_flags flags);
/// Whether some device can use any pointer of the host as SVM.
bool hasSystemSvm(Devices devices);
void checkHasSvm(Devices devices, cl_device_svm_capabilities needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
void checkSvmAllocation(cl_svm_mem_flags flags, size_t size, size_t alignment, Devices devices);
Refusal notSvmPointer(std::string_view parameter, const void* pointer, cl_int code);

}  // namespace clarify::rules
