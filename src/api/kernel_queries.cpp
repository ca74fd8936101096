#include <CL/cl_ext.h>

#include "api/info.hpp"
#include "protocol/sub_groups.hpp"
#include "rules/arguments.hpp"
#include "runtime/kernel.hpp"
#include "support/arithmetic.hpp"

namespace clarify::api {
namespace {

std::optional<Info> kernelInfo(const Kernel& kernel, cl_uint query) {
  switch (query) {
    case CL_KERNEL_FUNCTION_NAME: return Info::text(kernel.info().name);
    case CL_KERNEL_NUM_ARGS: return Info::of<cl_uint>(kernel.info().parameters.size());
    case CL_KERNEL_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(kernel));
    case CL_KERNEL_CONTEXT: return Info::handle(kernel.context().get());
    case CL_KERNEL_PROGRAM: return Info::handle(kernel.program().get());
    case CL_KERNEL_ATTRIBUTES: return Info::text(kernel.program()->isFromBinaries() ? "" : kernel.info().attributes);
    default: return std::nullopt;
  }
}

cl_kernel_arg_address_qualifier addressQualifierOf(ParameterKind kind) {
  switch (kind) {
    case ParameterKind::GlobalPointer:
    case ParameterKind::Image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ParameterKind::ConstantPointer: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ParameterKind::LocalPointer: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier accessQualifierOf(ImageAccess access) {
  switch (access) {
    case ImageAccess::ReadOnly: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case ImageAccess::WriteOnly: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    case ImageAccess::ReadWrite: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    default: return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

Info parameterInfo(const Parameter& parameter, cl_uint query) {
  switch (query) {
    case CL_KERNEL_ARG_NAME: return Info::text(parameter.name);
    case CL_KERNEL_ARG_TYPE_NAME: return Info::text(parameter.type);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return Info::of<cl_kernel_arg_address_qualifier>(addressQualifierOf(parameter.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return Info::of<cl_kernel_arg_access_qualifier>(accessQualifierOf(parameter.access));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return Info::of<cl_kernel_arg_type_qualifier>((parameter.isConst ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                                                    (parameter.isRestrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                                                    (parameter.isVolatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
    default: rules::unknownQuery(query).raise();
  }
}

Answer getArgumentInfo(cl_kernel handle, cl_uint index, cl_uint query, size_t capacity, void* value, size_t* size) {
  const auto kernel = resolve<Kernel>(handle, "kernel");
  const Info info = parameterInfo(rules::checkArgumentIndex(kernel->info(), index), query);
  rules::checkArgumentInfoIsKept(kernel->info(), kernel->isCompiledWith("-cl-kernel-arg-info"));
  return {info, query, capacity, value, size};
}

/// The device may be left out if there is only one.
Device& deviceOf(const Kernel& kernel, cl_device_id handle) {
  const DeviceList& devices = kernel.program()->devices();
  if (!handle && devices.size() > 1) rules::ambiguousDevice(devices.size()).raise();
  return *devices[handle ? resolveDeviceIn(devices, "kernel", handle, "device") : 0];
}

size_t largestGroup(const Kernel& kernel, Device& device) {
  const auto& [info, executable, module] = kernel.definitionOn(device);
  const size_t limit = device.limitOf(*executable, *info).reported;
  const auto& required = info->requiredGroupSize;
  return required[0] == 0 ? limit : std::min(limit, required[0] * required[1] * required[2]);
}

Info groupInfoOfDriver(const Kernel& kernel, Device& device, cl_uint query) {
  const Kernel::Definition& definition = kernel.definitionOn(device);
  const std::optional<std::string> bytes = device.ownGroupAnswer(*definition.executable, *definition.info, query);
  if (!bytes) rules::unknownQuery(query).raise();
  if (query != CL_KERNEL_LOCAL_MEM_SIZE) return Info::list(*bytes);
  // The driver gets the arguments only with a launch.
  cl_ulong own = 0;
  bytes->copy(reinterpret_cast<char*>(&own), sizeof own);
  return Info::of<cl_ulong>(own + kernel.localMemoryUse(device) - rules::localMemoryUse(*definition.info, {}));
}

Info groupInfo(const Kernel& kernel, Device& device, cl_uint query) {
  const auto& [built, executable, module] = kernel.definitionOn(device);
  const KernelInfo& info = *built;
  if (device.facts().isBridged) return groupInfoOfDriver(kernel, device, query);
  switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE: return Info::of<size_t>(largestGroup(kernel, device));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return Info::list(info.requiredGroupSize);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return Info::of<size_t>(device.facts().preferredMultiple);
    case CL_KERNEL_LOCAL_MEM_SIZE: return Info::of<cl_ulong>(kernel.localMemoryUse(device));
    case CL_KERNEL_PRIVATE_MEM_SIZE: return Info::of<cl_ulong>(info.privateBytes);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
      if (!device.facts().has("cl_intel_required_subgroup_size")) rules::unknownQuery(query).raise();
      return Info::of<cl_ulong>(info.privateBytes);
    default: rules::unknownQuery(query).raise();
  }
}

Answer getGroupInfo(cl_kernel handle, cl_device_id device, cl_uint query, size_t capacity, void* value, size_t* size) {
  const auto kernel = resolve<Kernel>(handle, "kernel");
  return {groupInfo(*kernel, deviceOf(*kernel, device), query), query, capacity, value, size};
}

/// Zeros if there is none. The specification allows only groups of one dimension here.
Size3 groupWithSubGroups(const KernelInfo& kernel, size_t count, size_t largest) {
  if (kernel.requiredSubGroups != 0 && count != kernel.requiredSubGroups) return {};
  const Size3& required = kernel.requiredGroupSize;
  if (required[0] != 0)
    return required[1] * required[2] == 1 && subGroupCount(kernel, required) == count ? required : Size3{};
  const bool fits = count != 0 && count <= divideRoundingUp(largest, widestSubGroup(kernel));
  return fits ? Size3{std::min(count * widestSubGroup(kernel), largest), 1, 1} : Size3{};
}

/// The narrowest group has the smallest sub-groups.
size_t mostSubGroups(const KernelInfo& kernel, size_t largest) {
  if (kernel.requiredSubGroups != 0) return kernel.requiredSubGroups;
  return subGroupCount(kernel, kernel.requiredGroupSize[0] != 0 ? kernel.requiredGroupSize : Size3{1, largest, 1});
}

Size3 subGroupInfo(const KernelInfo& kernel, size_t largest, cl_uint query, const Size3& given) {
  switch (query) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: return {subGroupSize(kernel, given)};
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return {subGroupCount(kernel, given)};
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: return groupWithSubGroups(kernel, given[0], largest);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return {mostSubGroups(kernel, largest)};
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return {kernel.requiredSubGroups};
    default: return {kernel.requiredSubGroupSize};
  }
}

Answer getSubGroupInfo(cl_kernel handle, cl_device_id deviceHandle, cl_uint query, size_t inputSize, const void* input,
                       size_t capacity, void* value, size_t* size) {
  const auto kernel = resolve<Kernel>(handle, "kernel");
  Device& device = deviceOf(*kernel, deviceHandle);
  const auto has = [&](const char* name) { return device.facts().has(name); };
  if (!has("__opencl_c_subgroups") && !has("cl_khr_subgroups") && !has("cl_intel_subgroups"))
    rules::unsupportedFeature("sub-groups", "CL_DEVICE_MAX_NUM_SUB_GROUPS").raise();
  const bool givesGroup = query == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT;
  const bool takesInput =
      givesGroup || query == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE || query == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE;
  const bool isKnown = takesInput || query == CL_KERNEL_MAX_NUM_SUB_GROUPS ||
                       query == CL_KERNEL_COMPILE_NUM_SUB_GROUPS ||
                       (query == CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL && has("cl_intel_required_subgroup_size"));
  const auto& [built, executable, module] = kernel->definitionOn(device);
  if (!isKnown) rules::unknownQuery(query).raise();
  Size3 given = {1, 1, 1};
  if (takesInput) {
    rules::requirePointer("input_value", input != nullptr);
    std::copy_n(static_cast<const size_t*>(input), rules::checkSizeArray("input_value_size", inputSize), given.begin());
  }
  const size_t count = !givesGroup ? 1 : value ? rules::checkSizeArray("param_value_size", capacity) : 3;
  const Size3 answer = device.ownSubGroupAnswer(*executable, *built, query, given)
                           .value_or(subGroupInfo(*built, largestGroup(*kernel, device), query, given));
  return {Info::list(std::span(answer).first(count)), query, capacity, value, size};
}

}  // namespace

void addKernelQueries(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clGetKernelInfo, getInfo<Kernel, "kernel", kernelInfo>);
  CLARIFY_ENTRY(clGetKernelArgInfo, getArgumentInfo);
  CLARIFY_ENTRY(clGetKernelWorkGroupInfo, getGroupInfo);
  CLARIFY_ENTRY(clGetKernelSubGroupInfo, getSubGroupInfo);
  // Intel's sub-groups bring this call to OpenCL 1.2.
  addEntryPoint<
      &cl_icd_dispatch::clGetKernelSubGroupInfoKHR,
      Boundary<decltype(table.clGetKernelSubGroupInfoKHR), getSubGroupInfo, "clGetKernelSubGroupInfoKHR", 120>>(table);
}

}  // namespace clarify::api
