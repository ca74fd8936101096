#include "devices/cpu/kernel_objects.hpp"

#include <cstring>

#include "runtime/memory.hpp"

namespace clarify::cpu {
namespace {

using checker::KernelObject;

KernelObject describeArgument(const Parameter& parameter, const Argument& argument) {
  KernelObject object = argument.svm ? objectOf(argument.svm) : KernelObject();
  const std::byte* pointer = nullptr;
  if (argument.bytes.size() == sizeof pointer) std::memcpy(&pointer, argument.bytes.data(), sizeof pointer);
  if (argument.svm) object.argumentOffset = pointer - object.base;
  object.isDangling = pointer && !argument.svm && !argument.memory;
  object.name = parameter.name;
  object.isParameter = true;
  object.isImage = parameter.kind == ParameterKind::Image;
  if (parameter.kind == ParameterKind::ConstantPointer) {
    object.space = MemorySpace::Constant;
    object.isReadOnly = true;
  }
  if (const auto& memory = argument.memory) {
    const cl_mem_flags flags = memory->facts().flags;
    object.base = memory->data();
    object.size = memory->facts().size;
    object.isReadOnly |= (flags & CL_MEM_READ_ONLY) != 0;
    object.isWriteOnly = (flags & CL_MEM_WRITE_ONLY) != 0;
    object.shadow = memory->storage().shadow;
  } else if (parameter.kind == ParameterKind::LocalPointer) {
    object.space = MemorySpace::Local;
    object.size = argument.localBytes;
  } else if (parameter.kind == ParameterKind::Value || parameter.kind == ParameterKind::Sampler) {
    object.space = MemorySpace::Private;
    object.size = parameter.size;
  }
  return object;
}

}  // namespace

KernelObject objectOf(const std::shared_ptr<Allocation>& allocation) {
  return {.base = allocation->data,
          .size = allocation->size,
          .shadow = allocation->shadow,
          .allocation = {allocation, &allocation->facts}};
}

std::vector<KernelObject> describeArguments(const Launch& launch) {
  std::vector<KernelObject> objects;
  objects.reserve(launch.arguments.size());
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    objects.push_back(describeArgument(launch.kernel.parameters[i], launch.arguments[i]));
  return objects;
}

}  // namespace clarify::cpu
