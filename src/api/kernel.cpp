// Creating kernels and setting their arguments.

#include "runtime/kernel.hpp"

#include <cstring>

#include "api/exec_info.hpp"
#include "api/handles.hpp"
#include "api/platform.hpp"
#include "api/watcher.hpp"
#include "rules/arguments.hpp"
#include "rules/buffers.hpp"
#include "rules/usm.hpp"
#include "runtime/memory.hpp"
#include "runtime/sampler.hpp"

namespace clarify::api {
namespace {

CreateObject createKernel(cl_program handle, const char* name) {
  const auto program = resolve<Program>(handle, "program");
  rules::requirePointer("kernel_name", name != nullptr);
  return CreateObject::of(std::make_shared<Kernel>(program, name));
}

void warnOfKernelsLeftOut(const std::shared_ptr<Program>& program) {
  for (Report& warning : Kernel::leftOutOf(program)) {
    if (!mayReportCall()) return;
    warning.site = CallSite::capture().place();
    program->context()->report(warning);
  }
}

auto createKernels(cl_program handle, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
  const auto program = resolve<Program>(handle, "program");
  std::vector<std::string> names = Kernel::namesIn(*program);
  if (kernels) rules::checkCapacity("num_kernels", capacity, names.size());
  return [=, names = std::move(names)] {
    for (size_t i = 0; kernels && i < names.size(); ++i)
      kernels[i] = static_cast<cl_kernel>(handOut(std::make_shared<Kernel>(program, names[i])));
    if (count) *count = names.size();
    // A program that only counts will call again, unless there is no kernel.
    if (kernels || names.empty()) warnOfKernelsLeftOut(program);
  };
}

CreateObject cloneKernel(cl_kernel handle) {
  return CreateObject::of(std::make_shared<Kernel>(*resolve<Kernel>(handle, "source_kernel"), std::in_place));
}

/// Naming the argument takes time, so that is only done for a handle that will be refused.
template <class Class>
std::shared_ptr<Class> resolveArgument(const Kernel& kernel, cl_uint index, const void* handle) {
  auto object = std::static_pointer_cast<Class>(HandleTable::instance().find(handle, Class::kKind));
  if (object && object->context() == kernel.context()) return object;
  if (const auto allocation = kernel.context()->svm().find(handle); allocation && std::is_same_v<Class, Memory>)
    rules::allocationAsHandle(kernel.info(), index, allocation->facts).raise();
  const std::string name = rules::argumentName(kernel.info(), index);
  object = resolve<Class>(handle, name.c_str());
  requireSameContext(*object, name.c_str(), kernel, "kernel");
  return object;
}

/// Neither compiler has told what the parameter is, so the argument does. No number equals a live handle by chance.
Argument readUntoldArgument(const Kernel& kernel, size_t size, const void* value) {
  if (!value) return {.localBytes = size};
  const void* handle = nullptr;
  if (size == sizeof handle) std::memcpy(static_cast<void*>(&handle), value, size);
  const auto find = [&](ObjectKind kind) {
    const std::shared_ptr<Object> object = HandleTable::instance().find(handle, kind);
    if (object) requireSameContext(*object, "arg_value", kernel, "kernel");
    return object;
  };
  if (const auto memory = find(Memory::kKind)) return {.memory = std::static_pointer_cast<Memory>(memory)};
  if (const auto sampler = find(Sampler::kKind)) return {.samplerBits = static_cast<Sampler&>(*sampler).bits()};
  return {.bytes = {static_cast<const char*>(value), size}};
}

Argument readArgument(const Kernel& kernel, cl_uint index, size_t size, const void* value) {
  // The platform's version counts, and another driver's device may share the platform with newer ones.
  const Context& context = *kernel.context();
  rules::checkArgumentForm(kernel.info(), index, size, value,
                           context.isBridged() ? Platform::version() : context.newest().version);
  const ParameterKind kind = kernel.info().parameters[index].kind;
  if (kind == ParameterKind::Value) return {.bytes = {static_cast<const char*>(value), size}};
  if (kind == ParameterKind::Unknown && context.isBridged()) return readUntoldArgument(kernel, size, value);
  // Without a value, only a null buffer has the size of a handle.
  if (kind == ParameterKind::Unknown) return {.localBytes = !value && size != sizeof(cl_mem) ? size : 0};
  if (kind == ParameterKind::LocalPointer) return {.localBytes = size};
  const void* handle = nullptr;
  if (value) std::memcpy(static_cast<void*>(&handle), value, sizeof handle);
  if (kind == ParameterKind::Sampler) return {.samplerBits = resolveArgument<Sampler>(kernel, index, handle)->bits()};
  if (!handle && kind != ParameterKind::Image) return {};
  auto memory = resolveArgument<Memory>(kernel, index, handle);
  rules::checkMemoryArgument(kernel.info(), index, memory->facts());
  return {.memory = std::move(memory)};
}

SetArgument setArgument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  auto kernel = resolve<Kernel>(handle, "kernel");
  try {
    Argument argument = readArgument(*kernel, index, size, value);
    return {std::move(kernel), index, std::move(argument)};
  } catch (const Refusal& refusal) {
    kernel->noteFailure(index, refusal.what(), {Call::current().name(), CallSite::capture()});
    throw;
  }
}

Argument pointerArgument(const void* pointer) {
  return pointer ? Argument{.bytes = {reinterpret_cast<const char*>(&pointer), sizeof pointer}} : Argument();
}

SetArgument setSvmArgument(cl_kernel handle, cl_uint index, const void* pointer) {
  const auto kernel = resolve<Kernel>(handle, "kernel");
  rules::checkHasSvm(kernel->context()->deviceFacts());
  rules::checkPointerArgument(kernel->info(), index, "an SVM pointer");
  if (pointer && !kernel->context()->svm().find(pointer) && !rules::hasSystemSvm(kernel->context()->deviceFacts())) {
    rules::notSvmPointer(rules::argumentName(kernel->info(), index), pointer, CL_INVALID_ARG_VALUE).raise();
  }
  return {kernel, index, pointerArgument(pointer)};
}

/// Any value is valid, as long as the kernel does not read through it.
SetArgument setUsmArgument(cl_kernel handle, cl_uint index, const void* pointer) {
  auto kernel = resolve<Kernel>(handle, "kernel");
  if (pointer) rules::checkHasUsm(kernel->context()->deviceFacts());
  rules::checkPointerArgument(kernel->info(), index, "a USM pointer");
  return {std::move(kernel), index, pointerArgument(pointer)};
}

auto setExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  const auto kernel = resolve<Kernel>(handle, "kernel");
  rules::checkExecInfo(name, size, value, kernel->context()->deviceFacts());
  return [=] { applyExecInfo(*kernel, name, size, value); };
}

}  // namespace

void applyExecInfo(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  kernel.declare([&](DeclaredMemory& declared) {
    if (const std::optional<AllocationKind> kind = rules::indirectKindOf(name)) {
      declared.kinds.set(*kind, *static_cast<const cl_bool*>(value) != CL_FALSE);
    } else if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) {
      const auto* pointers = static_cast<const void* const*>(value);
      auto& list = name == CL_KERNEL_EXEC_INFO_SVM_PTRS ? declared.svm : declared.usm;
      list.assign(pointers, pointers + size / sizeof(void*));
    }
  });
}

void SetArgument::operator()() { kernel->setArgument(index, std::move(value)); }

void addKernelCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateKernel, createKernel);
  CLARIFY_ENTRY(clCreateKernelsInProgram, createKernels);
  CLARIFY_ENTRY(clCloneKernel, cloneKernel);
  CLARIFY_ENTRY(clRetainKernel, retain<Kernel, "kernel">);
  CLARIFY_ENTRY(clReleaseKernel, release<Kernel, "kernel">);
  CLARIFY_ENTRY(clSetKernelArg, setArgument);
  CLARIFY_ENTRY(clSetKernelArgSVMPointer, setSvmArgument);
  CLARIFY_ENTRY(clSetKernelExecInfo, setExecInfo);
  CLARIFY_EXTENSION_ENTRY(clSetKernelArgMemPointerINTEL, setUsmArgument);
}

}  // namespace clarify::api
