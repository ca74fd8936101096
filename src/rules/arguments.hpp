#pragma once

#include "protocol/module.hpp"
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
void checkArgumentForm(const KernelInfo& kernel, cl_uint index, size_t size, const void* value);
void checkMemoryArgument(const KernelInfo& kernel, cl_uint index, const MemoryFacts& memory);
void checkSvmArgument(const KernelInfo& kernel, cl_uint index);
void checkExecInfo(cl_kernel_exec_info name, size_t size, const void* value);

/// `failure` is the message of the clSetKernelArg that was refused for it, if there was one.
Refusal argumentNotSet(const KernelInfo& kernel, size_t index, const std::string& failure);
Refusal argumentReleased(const KernelInfo& kernel, size_t index);

}  // namespace clarify::rules
