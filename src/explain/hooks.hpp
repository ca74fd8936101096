#pragma once

#include "api/boundary.hpp"
#include "explain/kernel_arguments.hpp"
#include "explain/program_sources.hpp"
#include "explain/stand_ins.hpp"
#include "explain/tracking.hpp"
#include "explain/verdict.hpp"
#include "runtime/kernel.hpp"

// The few calls that need more than their commit to keep the stand-ins in step with the driver.

namespace clarify::explain {

/// `before` runs before the call is validated. `after` runs once the driver has accepted it, and `wasValid` says
/// whether the rules did too. Both get the call's arguments.
struct NoHooks {
  static void before(auto... /*arguments*/) {}
  static void after(bool /*wasValid*/, const Outcome& /*outcome*/, auto... /*arguments*/) {}
};

template <auto kCall>
struct Hooks : NoHooks {};

struct BuildHooks {
  static void before(cl_program program, auto... rest) {
    markBuildsStale(program);
    noteSources(callOf(program, rest...), /*isAccepted=*/false);
  }
  static void after(bool /*wasValid*/, const Outcome& /*outcome*/, auto... arguments) {
    noteSources(callOf(arguments...), /*isAccepted=*/true);
  }

  static BuildCall callOf(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                          auto /*notify*/, void* /*userData*/) {
    return {program, count, devices, options};
  }
  static BuildCall callOf(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                          cl_uint headerCount, const cl_program* headers, const char** names, auto... /*rest*/) {
    return {program, count, devices, options, headerCount, headers, names};
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clBuildProgram> : BuildHooks {};
template <>
struct Hooks<&cl_icd_dispatch::clCompileProgram> : BuildHooks {};

template <>
struct Hooks<&cl_icd_dispatch::clCreateProgramWithBinary> : NoHooks {
  static void after(bool /*wasValid*/, const Outcome& outcome, cl_context /*context*/, cl_uint count,
                    const cl_device_id* /*devices*/, const size_t* sizes, const unsigned char** binaries,
                    auto... /*codes*/) {
    markBuildsStale(static_cast<cl_program>(outcome.result));
    recallSources(static_cast<cl_program>(outcome.result), {sizes, count}, binaries);
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clGetProgramInfo> : NoHooks {
  static void after(bool /*wasValid*/, const Outcome& /*outcome*/, cl_program program, cl_program_info query,
                    size_t /*size*/, void* value, size_t* /*needed*/) {
    if (query == CL_PROGRAM_BINARIES && value) noteBinariesTaken(program, static_cast<unsigned char**>(value));
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clLinkProgram> : NoHooks {
  static void before(cl_context /*context*/, cl_uint /*deviceCount*/, const cl_device_id* /*devices*/,
                     const char* /*options*/, cl_uint count, const cl_program* inputs, auto... /*rest*/) {
    if (inputs) std::for_each_n(inputs, count, refreshBuilds);
  }
  static void after(bool /*wasValid*/, const Outcome& outcome, cl_context /*context*/, cl_uint /*deviceCount*/,
                    const cl_device_id* /*devices*/, const char* /*options*/, cl_uint count, const cl_program* inputs,
                    auto... /*rest*/) {
    noteLinkedSources(static_cast<cl_program>(outcome.result), count, inputs);
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clCreateKernel> : NoHooks {
  static void before(cl_program program, auto... /*rest*/) { refreshBuilds(program); }
};

template <>
struct Hooks<&cl_icd_dispatch::clCreateKernelsInProgram> : Hooks<&cl_icd_dispatch::clCreateKernel> {
  static void after(bool /*wasValid*/, const Outcome& /*outcome*/, cl_program program, cl_uint capacity,
                    cl_kernel* kernels, const cl_uint* /*count*/) {
    cl_uint made = 0;
    if (kernels && real().clCreateKernelsInProgram(program, 0, nullptr, &made) == CL_SUCCESS)
      std::for_each_n(kernels, std::min(capacity, made), forget);
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clCreateSubDevices> : NoHooks {
  static void after(bool /*wasValid*/, const Outcome& /*outcome*/, cl_device_id parent,
                    const cl_device_partition_property* properties, cl_uint capacity, cl_device_id* devices,
                    const cl_uint* /*count*/) {
    cl_uint made = 0;
    if (devices && real().clCreateSubDevices(parent, properties, 0, nullptr, &made) == CL_SUCCESS)
      std::for_each_n(devices, std::min(capacity, made), forget);
  }
};

/// An argument that the driver took is set, whatever the rules said of it.
struct ArgumentHooks : NoHooks {
  static void after(bool wasValid, const Outcome& /*outcome*/, cl_kernel handle, cl_uint index, auto... /*rest*/) {
    if (wasValid) return;
    const auto kernel = standInFor<Kernel>(handle);
    if (kernel && index < kernel->info().parameters.size()) kernel->setArgument(index, {});
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clSetKernelArg> : ArgumentHooks {
  static void after(bool wasValid, const Outcome& outcome, auto... arguments) {
    ArgumentHooks::after(wasValid, outcome, arguments...);
    keepArgument(arguments...);
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clSetKernelArgSVMPointer> : ArgumentHooks {
  static void after(bool wasValid, const Outcome& outcome, auto... arguments) {
    ArgumentHooks::after(wasValid, outcome, arguments...);
    keepSvmArgument(arguments...);
  }
};
template <>
struct Hooks<&ExtensionCalls::clSetKernelArgMemPointerINTEL> : ArgumentHooks {};

template <>
struct Hooks<&cl_icd_dispatch::clSetKernelExecInfo> : NoHooks {
  static void after(bool /*wasValid*/, const Outcome& /*outcome*/, auto... arguments) {
    keepExecutionInfo(arguments...);
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clCloneKernel> : NoHooks {
  static void after(bool /*wasValid*/, const Outcome& outcome, cl_kernel original, cl_int* /*code*/) {
    keepForClone(original, static_cast<cl_kernel>(outcome.result));
  }
};

struct MapHooks : NoHooks {
  static void after(bool wasValid, const Outcome& outcome, cl_command_queue /*queue*/, cl_mem memory,
                    auto... /*rest*/) {
    if (!wasValid) trackRefusedMapping(memory, outcome.result);
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clEnqueueMapBuffer> : MapHooks {};
template <>
struct Hooks<&cl_icd_dispatch::clEnqueueMapImage> : MapHooks {};

/// Memory that the driver allocated exists, whatever the rules said. Each such call ends with a size and an alignment.
template <AllocationKind kKind>
struct AllocationHooks : NoHooks {
  static void after(bool wasValid, const Outcome& outcome, cl_context handle, auto... rest) {
    const auto context = wasValid || !outcome.result ? nullptr : standInFor<Context>(handle);
    if (!context) return;
    const size_t size = std::get<sizeof...(rest) - (kKind == AllocationKind::Svm ? 2 : 3)>(std::tuple(rest...));
    context->svm().add(std::make_shared<Allocation>(kKind, outcome.result, size, Origin{"the driver"}));
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clSVMAlloc> : AllocationHooks<AllocationKind::Svm> {};
template <>
struct Hooks<&ExtensionCalls::clHostMemAllocINTEL> : AllocationHooks<AllocationKind::Host> {};
template <>
struct Hooks<&ExtensionCalls::clDeviceMemAllocINTEL> : AllocationHooks<AllocationKind::Device> {};
template <>
struct Hooks<&ExtensionCalls::clSharedMemAllocINTEL> : AllocationHooks<AllocationKind::Shared> {};

/// The driver frees these unseen, and the host's own memory may then get their addresses.
template <>
struct Hooks<&cl_icd_dispatch::clEnqueueSVMFree> : NoHooks {
  static void before(cl_command_queue handle, cl_uint count, void** pointers, auto freeFunction, auto... /*rest*/) {
    const auto queue = freeFunction || !pointers ? nullptr : standInFor<Queue>(handle);
    for (size_t i = 0; queue && i < count; ++i) {
      SvmHeap& heap = queue->context()->svm();
      if (const auto allocation = heap.find(pointers[i]); allocation && allocation->data == pointers[i])
        heap.remove(allocation, {"clEnqueueSVMFree", CallSite::captureIfCheap()}, /*quarantines=*/false);
    }
  }
};

}  // namespace clarify::explain
