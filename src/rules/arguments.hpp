#pragma once

#include "protocol/module.hpp"
#include "rules/allocation_facts.hpp"
#include "rules/handles.hpp"
#include "rules/memory_facts.hpp"
#include "rules/parameters.hpp"

namespace clarify::rules {

/// Such as `global const float* x`.
std::string declarationOf(const Parameter& parameter);
std::string signatureOf(const KernelInfo& kernel);
/// Such as `argument 1 'width' of 'put'`.
std::string argumentName(const KernelInfo& kernel, size_t index);

const Parameter& checkArgumentIndex(const KernelInfo& kernel, cl_uint index);
void checkArgumentInfoIsKept(const KernelInfo& kernel, bool isKept);
/// What can be said of clSetKernelArg without looking at the value.
void checkArgumentForm(const KernelInfo& kernel, cl_uint index, size_t size, const void* value, unsigned version);
void checkMemoryArgument(const KernelInfo& kernel, cl_uint index, const MemoryFacts& memory);
Refusal allocationAsHandle(const KernelInfo& kernel, cl_uint index, const AllocationFacts& allocation);
/// `given` is such as `an SVM pointer`.
void checkPointerArgument(const KernelInfo& kernel, cl_uint index, std::string_view given);
void checkExecInfo(cl_kernel_exec_info name, size_t size, const void* value, Devices devices);

/// The last clSetKernelArg for one parameter.
struct ArgumentHistory {
  int thread = 0;       ///< Zero if there was none.
  std::string failure;  ///< Its message, if it was refused.
  Origin failedCall;
};

Refusal argumentNotSet(const KernelInfo& kernel, size_t index, std::span<const ArgumentHistory> history, int thread);
Refusal argumentReleased(const KernelInfo& kernel, size_t index, const HandleFacts& object, int setter, int thread);

}  // namespace clarify::rules
