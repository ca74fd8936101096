#include "rules/arguments.hpp"

#include <CL/cl_ext.h>

#include "report/names.hpp"
#include "rules/buffers.hpp"
#include "rules/usm.hpp"

namespace clarify::rules {
namespace {

bool takesBuffer(const Parameter& parameter) {
  return parameter.kind == ParameterKind::GlobalPointer || parameter.kind == ParameterKind::ConstantPointer;
}

std::string_view prefixOf(const Parameter& parameter) {
  if (parameter.kind == ParameterKind::GlobalPointer) return parameter.isConst ? "global const " : "global ";
  if (parameter.kind == ParameterKind::ConstantPointer) return "constant ";
  if (parameter.kind == ParameterKind::LocalPointer) return "local ";
  if (parameter.access == ImageAccess::WriteOnly) return "write_only ";
  if (parameter.access == ImageAccess::ReadWrite) return "read_write ";
  return parameter.access == ImageAccess::ReadOnly ? "read_only " : "";
}

cl_mem_object_type imageTypeOf(const Parameter& parameter) {
  const auto has = [&](std::string_view part) { return parameter.baseType.find(part) != std::string::npos; };
  if (has("1d_buffer")) return CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (has("1d")) return has("array") ? CL_MEM_OBJECT_IMAGE1D_ARRAY : CL_MEM_OBJECT_IMAGE1D;
  if (has("2d")) return has("array") ? CL_MEM_OBJECT_IMAGE2D_ARRAY : CL_MEM_OBJECT_IMAGE2D;
  return CL_MEM_OBJECT_IMAGE3D;
}

[[noreturn]] void wrongValueSize(const KernelInfo& kernel, cl_uint index, size_t size) {
  const Parameter& parameter = kernel.parameters[index];
  Refusal refusal(Rule::ArgumentSize, CL_INVALID_ARG_SIZE, "{} has type {} of {} bytes, but arg_size is {}",
                  argumentName(kernel, index), parameter.type, parameter.size, size);
  if (parameter.fields.empty()) {
    if (parameter.baseType.ends_with("(3)))")) refusal.note("a vector of 3 elements takes the room of 4");
    refusal.help("pass a host variable of {} bytes; the cl_* types have the sizes that kernels use", parameter.size)
        .raise();
  }
  uint64_t end = 0;
  const auto notePadding = [&](uint64_t next) {
    if (next > end) refusal.note("offset {}: {} bytes of padding", end, next - end);
  };
  for (const Field& field : parameter.fields) {
    notePadding(field.offset);
    refusal.note("offset {}: {} {}, {} bytes", field.offset, field.type, field.name, field.size);
    end = std::max(end, field.offset + field.size);
  }
  notePadding(parameter.size);
  refusal.help("give the host's struct this layout, padding included").raise();
}

[[noreturn]] void wrongKind(const KernelInfo& kernel, cl_uint index, cl_int code, std::string_view given,
                            std::string_view help) {
  Refusal(Rule::ArgumentKind, code, "{} is '{}', but {}", argumentName(kernel, index),
          declarationOf(kernel.parameters[index]), given)
      .help("{}", help)
      .raise();
}

void noteThreads(Refusal& refusal, size_t index, int setter, int launcher) {
  refusal.note("thread {} last set argument {}, but thread {} makes this launch", setter, index, launcher)
      .help("a kernel object holds one set of arguments, so give each thread its own");
}

}  // namespace

std::string declarationOf(const Parameter& parameter) {
  if (parameter.kind == ParameterKind::Unknown) return "?";
  return format("{}{} {}", prefixOf(parameter), parameter.type, parameter.name);
}

std::string signatureOf(const KernelInfo& kernel) {
  return format("{}({})", kernel.name, join(kernel.parameters, ", ", declarationOf));
}

std::string argumentName(const KernelInfo& kernel, size_t index) {
  const std::string& name = kernel.parameters[index].name;
  return format("argument {}{} of '{}'", index, name.empty() ? "" : format(" '{}'", name), kernel.name);
}

const Parameter& checkArgumentIndex(const KernelInfo& kernel, cl_uint index) {
  if (index < kernel.parameters.size()) return kernel.parameters[index];
  Refusal(Rule::ArgumentIndex, CL_INVALID_ARG_INDEX, "'{}' has no argument {}", kernel.name, index)
      .note("it is {}", signatureOf(kernel))
      .help("indices start at 0, and must be less than {}", kernel.parameters.size())
      .raise();
}

void checkArgumentInfoIsKept(const KernelInfo& kernel, bool isKept) {
  if (isKept) return;
  Refusal(Rule::ArgumentInfoMissing, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
          "'{}' was built without information on its arguments", kernel.name)
      .help("build it from source with -cl-kernel-arg-info")
      .raise();
}

void checkArgumentForm(const KernelInfo& kernel, cl_uint index, size_t size, const void* value, unsigned version) {
  const Parameter& parameter = checkArgumentIndex(kernel, index);
  if (parameter.kind == ParameterKind::Unknown) return;
  if (parameter.kind == ParameterKind::LocalPointer) {
    if (value)
      wrongKind(kernel, index, CL_INVALID_ARG_VALUE, "arg_value is not NULL",
                "pass NULL, and as arg_size the bytes that one group needs");
    if (size != 0 || version >= 310) return;
    Refusal(Rule::ZeroSize, CL_INVALID_ARG_SIZE, "arg_size for {} is 0, but must be at least 1",
            argumentName(kernel, index))
        .note("only OpenCL 3.1 allows a local argument of no bytes")
        .help("pass 1 when the kernel does not use it")
        .raise();
  }
  if (!value && !takesBuffer(parameter)) {
    cl_int code = parameter.kind == ParameterKind::Image ? CL_INVALID_MEM_OBJECT : CL_INVALID_ARG_VALUE;
    if (parameter.kind == ParameterKind::Sampler) code = CL_INVALID_SAMPLER;
    wrongKind(kernel, index, code, "arg_value is NULL", "pass the address of the value or handle");
  }
  if (parameter.kind == ParameterKind::Value) {
    if (size != parameter.size && parameter.size != 0) wrongValueSize(kernel, index, size);
  } else if (size != sizeof(cl_mem)) {
    Refusal(Rule::ArgumentSize, CL_INVALID_ARG_SIZE, "{} takes a handle of {} bytes, but arg_size is {}",
            argumentName(kernel, index), sizeof(cl_mem), size)
        .note("it is '{}'", declarationOf(parameter))
        .help("pass sizeof({}) and the handle's address, not the size of the data",
              parameter.kind == ParameterKind::Sampler ? "cl_sampler" : "cl_mem")
        .raise();
  }
}

void checkMemoryArgument(const KernelInfo& kernel, cl_uint index, const MemoryFacts& memory) {
  const Parameter& parameter = kernel.parameters[index];
  const cl_mem_object_type expected = takesBuffer(parameter) ? CL_MEM_OBJECT_BUFFER : imageTypeOf(parameter);
  if (memory.type != expected) {
    wrongKind(kernel, index, CL_INVALID_MEM_OBJECT, format("it is given a {}", constantName(memory.type)),
              format("pass a {}", constantName(expected)));
  }
  if (!memory.isImage()) return;
  const cl_channel_order order = memory.image.format.image_channel_order;
  if (parameter.baseType.find("_depth_t") != std::string::npos && order != CL_DEPTH) {
    wrongKind(kernel, index, CL_INVALID_MEM_OBJECT, format("the image's channel order is {}", constantName(order)),
              "create the image with the channel order CL_DEPTH");
  }
  const cl_mem_flags forbidding = memory.flags & ((parameter.access != ImageAccess::WriteOnly ? CL_MEM_WRITE_ONLY : 0) |
                                                  (parameter.access != ImageAccess::ReadOnly ? CL_MEM_READ_ONLY : 0));
  if (!forbidding) return;
  Refusal(Rule::ArgumentImageAccess, CL_INVALID_ARG_VALUE, "{} is '{}', but the image was created with {}",
          argumentName(kernel, index), declarationOf(parameter), memoryFlagNames(forbidding))
      .help("create the image with CL_MEM_READ_WRITE")
      .raise();
}

Refusal allocationAsHandle(const KernelInfo& kernel, cl_uint index, const AllocationFacts& allocation) {
  return Refusal(Rule::UnknownHandle, CL_INVALID_MEM_OBJECT, "{} is given a pointer, but clSetKernelArg takes a cl_mem",
                 argumentName(kernel, index))
      .note("it points into {}", allocation.text())
      .help("pass the pointer itself to {}",
            allocation.isUsm() ? "clSetKernelArgMemPointerINTEL" : "clSetKernelArgSVMPointer");
}

void checkPointerArgument(const KernelInfo& kernel, cl_uint index, std::string_view given) {
  const Parameter& parameter = checkArgumentIndex(kernel, index);
  if (!takesBuffer(parameter) && parameter.kind != ParameterKind::Unknown)
    wrongKind(kernel, index, CL_INVALID_ARG_VALUE, format("it is given {}", given), "use clSetKernelArg");
}

void checkExecInfo(cl_kernel_exec_info name, size_t size, const void* value, Devices devices) {
  const bool isList = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  const std::optional<AllocationKind> kind = indirectKindOf(name);
  if (!isList && !kind && name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)
    unknownConstant("param_name", name, "a CL_KERNEL_EXEC_INFO_* constant").raise();
  if (size != 0) requirePointer("param_value", value != nullptr);
  if (isList ? size % sizeof(void*) != 0 : size != sizeof(cl_bool)) {
    Refusal(Rule::QuerySize, CL_INVALID_VALUE, "param_value_size is {}, but must be the size of {}", size,
            isList ? "an array of pointers" : "a cl_bool")
        .raise();
  }
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) checkHasSvm(devices);
  if (name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) checkHasUsm(devices);
  // SYCL's runtime sets these if the platform has USM, and another driver's device shares one with Clarify's own.
  if (kind && std::ranges::none_of(devices, &DeviceFacts::isBridged)) checkHasUsm(devices, kind);
  if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && *static_cast<const cl_bool*>(value) &&
      !hasSystemSvm(devices))
    unsupportedFeature("system SVM", "CL_DEVICE_SVM_CAPABILITIES").raise();
}

Refusal argumentNotSet(const KernelInfo& kernel, size_t index, std::span<const ArgumentHistory> history, int thread) {
  Refusal refusal(Rule::ArgumentNotSet, CL_INVALID_KERNEL_ARGS, "{} is not set", argumentName(kernel, index));
  refusal.note("the kernel is {}", signatureOf(kernel));
  const ArgumentHistory& own = history[index];
  if (own.failure.empty()) {
    refusal.help("call clSetKernelArg with index {} before the launch", index);
  } else {
    refusal.note("{} failed for it: {}", own.failedCall, own.failure)
        .help("correct that call, and check the code that it returns");
  }
  const auto other = std::ranges::find_if(
      history, [&](const ArgumentHistory& entry) { return entry.thread != 0 && entry.thread != thread; });
  if (other != history.end()) noteThreads(refusal, other - history.begin(), other->thread, thread);
  return refusal;
}

Refusal argumentReleased(const KernelInfo& kernel, size_t index, const HandleFacts& object, int setter, int thread) {
  Refusal refusal(Rule::ArgumentReleased, CL_INVALID_KERNEL_ARGS, "{} is a memory object that has been released",
                  argumentName(kernel, index));
  if (object.state == HandleFacts::State::Released && object.kind == ObjectKind::Memory) {
    refusal.note("it was made by {}", object.madeBy).note("its last reference was released by {}", object.releasedBy);
  }
  refusal.note("clSetKernelArg does not keep an object alive")
      .help("release it after the launch is enqueued, or set the argument again");
  if (setter != thread) noteThreads(refusal, index, setter, thread);
  return refusal;
}

}  // namespace clarify::rules
