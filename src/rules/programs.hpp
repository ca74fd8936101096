#pragma once

#include "protocol/module.hpp"
#include "rules/build_options.hpp"

namespace clarify::rules {

cl_int buildFailureCode(BuildStep step);
Refusal buildFailed(BuildStep step, std::string_view device, const std::string& log);
Refusal invalidBinary(std::string_view reason);

void checkMayBuild(bool isBuilding, size_t kernels);
/// `parameter` names a program that was made by `madeBy`.
Refusal lacksSource(std::string_view parameter, const Origin& madeBy);
Refusal linkInputNotCompiled(size_t index, std::string_view device);
/// `status` is that of the last build, for `device` or for any.
Refusal programNotBuilt(std::string_view device, cl_build_status status);

Refusal kernelNotFound(std::string_view name, const std::vector<std::string>& available,
                       cl_int code = CL_INVALID_KERNEL_NAME);

struct Definition {
  std::string_view device;
  const KernelInfo* kernel;  ///< Null if this device's build lacks it.
};
bool haveSameSignature(const KernelInfo* a, const KernelInfo* b);
void checkSameSignature(std::string_view name, const Definition& a, const Definition& b);
/// The warning of clCreateKernelsInProgram for a kernel that clCreateKernel would refuse in that way.
Report kernelLeftOut(const std::string& name, Report refusal);

}  // namespace clarify::rules
