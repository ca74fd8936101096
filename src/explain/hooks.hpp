#pragma once

#include "explain/stand_ins.hpp"
#include "explain/verdict.hpp"
#include "runtime/kernel.hpp"
#include "runtime/memory.hpp"

// What keeps the stand-ins in step with the driver, where rehearsing a call is not enough.

namespace clarify::explain {

/// How a call ended.
struct Outcome {
  cl_int code = CL_SUCCESS;
  void* result = nullptr;
  cl_event event = nullptr;
};

/// `before` gets the call's arguments. `after` gets the outcomes of the rehearsal and of the real call first.
struct NoHooks {
  static void before(auto... /*arguments*/) {}
  static void after(const Outcome& /*rehearsed*/, const Outcome& /*actual*/, auto... /*arguments*/) {}
};

template <auto kCall>
struct Hooks : NoHooks {};

struct BuildHooks : NoHooks {
  static void before(cl_program program, auto... /*rest*/) { markBuildsStale(program); }
};
template <>
struct Hooks<&cl_icd_dispatch::clBuildProgram> : BuildHooks {};
template <>
struct Hooks<&cl_icd_dispatch::clCompileProgram> : BuildHooks {};

template <>
struct Hooks<&cl_icd_dispatch::clCreateProgramWithBinary> : NoHooks {
  static void after(const Outcome& /*rehearsed*/, const Outcome& actual, auto... /*arguments*/) {
    markBuildsStale(static_cast<cl_program>(actual.result));
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clLinkProgram> : Hooks<&cl_icd_dispatch::clCreateProgramWithBinary> {
  static void before(cl_context /*context*/, cl_uint /*deviceCount*/, const cl_device_id* /*devices*/,
                     const char* /*options*/, cl_uint count, const cl_program* inputs, auto... /*rest*/) {
    if (inputs) std::for_each_n(inputs, count, refreshBuilds);
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clCreateKernel> : NoHooks {
  static void before(cl_program program, auto... /*rest*/) { refreshBuilds(program); }
};

/// Ends whatever the new objects' addresses stood for, so that they are adopted.
inline void forgetAll(auto* const* handles, cl_uint capacity, const cl_uint* count) {
  for (cl_uint i = 0; handles && i < (count ? std::min(capacity, *count) : capacity); ++i) {
    HandleTable::instance().setAlias(handles[i], nullptr);
  }
}

template <>
struct Hooks<&cl_icd_dispatch::clCreateKernelsInProgram> : Hooks<&cl_icd_dispatch::clCreateKernel> {
  static void after(const Outcome& /*rehearsed*/, const Outcome& actual, cl_program program, cl_uint capacity,
                    cl_kernel* kernels, const cl_uint* /*count*/) {
    cl_uint made = 0;
    if (actual.code == CL_SUCCESS && real().clCreateKernelsInProgram(program, 0, nullptr, &made) == CL_SUCCESS)
      forgetAll(kernels, capacity, &made);
  }
};

template <>
struct Hooks<&cl_icd_dispatch::clCreateSubDevices> : NoHooks {
  static void after(const Outcome& /*rehearsed*/, const Outcome& actual, cl_device_id parent,
                    const cl_device_partition_property* properties, cl_uint capacity, cl_device_id* devices,
                    const cl_uint* /*count*/) {
    cl_uint made = 0;
    if (actual.code == CL_SUCCESS && real().clCreateSubDevices(parent, properties, 0, nullptr, &made) == CL_SUCCESS)
      forgetAll(devices, capacity, &made);
  }
};

/// An argument that the driver took is set, whatever the rules said of it.
struct ArgumentHooks : NoHooks {
  static void after(const Outcome& rehearsed, const Outcome& actual, cl_kernel handle, cl_uint index,
                    auto... /*rest*/) {
    if (actual.code != CL_SUCCESS || rehearsed.code == CL_SUCCESS) return;
    const auto kernel = standInFor<Kernel>(handle);
    if (kernel && index < kernel->info().parameters.size()) kernel->setArgument(index, {});
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clSetKernelArg> : ArgumentHooks {};
template <>
struct Hooks<&cl_icd_dispatch::clSetKernelArgSVMPointer> : ArgumentHooks {};

struct MapHooks : NoHooks {
  static void after(const Outcome& rehearsed, const Outcome& actual, cl_command_queue /*queue*/, cl_mem handle,
                    auto... /*rest*/) {
    const auto memory = standInFor<Memory>(handle);
    if (!memory) return;
    Mapping mapping{.object = memory.get(), .region = {1, 1, 1}};
    if (rehearsed.code == CL_SUCCESS) mapping = memory->mappings().remove(memory.get(), rehearsed.result);
    mapping.pointer = actual.result;
    if (actual.code == CL_SUCCESS) memory->mappings().add(mapping);
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clEnqueueMapBuffer> : MapHooks {};
template <>
struct Hooks<&cl_icd_dispatch::clEnqueueMapImage> : MapHooks {};

template <>
struct Hooks<&cl_icd_dispatch::clSVMAlloc> : NoHooks {
  static void after(const Outcome& /*rehearsed*/, const Outcome& actual, cl_context handle, cl_svm_mem_flags /*flags*/,
                    size_t size, cl_uint /*alignment*/) {
    if (const auto context = standInFor<Context>(handle); context && actual.result)
      context->svm().note(actual.result, size);
  }
};

struct ExtensionHooks : NoHooks {
  static void after(const Outcome& /*rehearsed*/, const Outcome& actual, auto... arguments) {
    if (actual.result) noteExtensionFunction(std::get<sizeof...(arguments) - 1>(std::tuple(arguments...)));
  }
};
template <>
struct Hooks<&cl_icd_dispatch::clGetExtensionFunctionAddress> : ExtensionHooks {};
template <>
struct Hooks<&cl_icd_dispatch::clGetExtensionFunctionAddressForPlatform> : ExtensionHooks {};

}  // namespace clarify::explain
