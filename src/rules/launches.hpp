#pragma once

#include <optional>

#include "protocol/module.hpp"
#include "rules/memory_facts.hpp"
#include "rules/parameters.hpp"
#include "support/arithmetic.hpp"

namespace clarify {

/// Dimensions that the launch lacks have offset 0 and size 1.
struct NDRange {
  cl_uint dimensions = 1;
  Size3 offset = {0, 0, 0};
  Size3 global = {1, 1, 1};
  std::optional<Size3> local;  ///< Absent when the device chooses.

  bool isEmpty() const { return std::ranges::count(global, 0) != 0; }
};

/// The largest group that one kernel can run in on one device.
struct KernelLimit {
  size_t items = 0;
  size_t reported = 0;  ///< CL_KERNEL_WORK_GROUP_SIZE, which on some drivers is lower.
  cl_int code = CL_INVALID_WORK_GROUP_SIZE;
  size_t estimatedRegisters = 0;  ///< For each work-item, if the limit follows from an estimate.
  size_t groupRegisters = 0;
};

namespace rules {

/// Reads the parameters of clEnqueueNDRangeKernel. Without a local size, the kernel's required one is used.
NDRange checkNDRange(const KernelInfo& kernel, const DeviceFacts& device, const KernelLimit& limit, cl_uint dimensions,
                     const size_t* offset, const size_t* global, const size_t* local);

/// What a launch gives for one parameter.
struct ArgumentFacts {
  std::optional<MemoryFacts> memory;
  size_t localBytes = 0;
  bool isSvm = false;
};

size_t localMemoryUse(const KernelInfo& kernel, std::span<const ArgumentFacts> arguments);
void checkResources(const KernelInfo& kernel, const DeviceFacts& device, std::span<const ArgumentFacts> arguments);

/// Adds the kernel to a refusal of its launch, unless the first line names it already or the name is empty.
void nameLaunchedKernel(Report& refusal, const std::string& kernel);

/// The host cannot provide the private and local memory with which one thread runs the kernel.
Refusal noMemoryForGroup(const KernelInfo& kernel, size_t groupSize, size_t bytes);

/// The array that clGetKernelSubGroupInfo reads or writes must hold 1 to 3 sizes. Gives how many it does.
size_t checkSizeArray(std::string_view parameter, size_t bytes);

}  // namespace rules
}  // namespace clarify
