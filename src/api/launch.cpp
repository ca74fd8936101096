#include <cstring>

#include "api/recording.hpp"
#include "rules/repairs.hpp"
#include "rules/usm.hpp"
#include "runtime/kernel.hpp"

namespace clarify::api {
namespace {

struct RangeParameters {
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

Launch checkAgainst(const DeviceFacts& limits, const KernelLimit& limit, const Kernel& kernel,
                    const Kernel::Definition& definition, const RangeParameters& range) {
  const KernelInfo& info = *definition.info;
  const SvmHeap& svm = kernel.context()->svm();
  return {.kernel = info,
          .executable = definition.executable,
          .range = rules::checkNDRange(info, limits, limit, range.dimensions, range.offset, range.global, range.local),
          .largestGroup = limit.reported,
          .arguments = kernel.argumentsFor(info, limits),
          .largestSvmAllocation = svm.largestAllocation(),
          .svm = &svm,
          .module = definition.module};
}

/// Every other rule is asked again, so a repair hides no mistake.
Launch checkRepair(const Refusal& refusal, const DeviceFacts& limits, const Kernel& kernel,
                   const Kernel::Definition& definition, const RangeParameters& range) {
  try {
    Launch launch = checkAgainst(limits, {limits.maxGroupSize, limits.maxGroupSize}, kernel, definition, range);
    launch.refusal = std::make_shared<const Report>(refusal.report());
    return launch;
  } catch (const Refusal& other) {
    if (!rules::isRepairable(other.report())) throw;
    Refusal(refusal).note("--repair cannot help, since the launch exceeds even the limits of repairs").raise();
  }
}

Launch checkLaunch(const Kernel& kernel, Device& device, const RangeParameters& range) {
  const Kernel::Definition& definition = kernel.definitionOn(device);
  try {
    return checkAgainst(device.launchLimits(), device.limitOf(*definition.executable, *definition.info), kernel,
                        definition, range);
  } catch (const Refusal& refusal) {
    if (!device.options().repairs || !rules::isRepairable(refusal.report())) throw;
    return checkRepair(refusal, device.repairLimits(), kernel, definition, range);
  }
}

/// The launch keeps its allocations alive, so that a program survives freeing one too early.
void attachAllocations(Launch& launch, const Kernel& kernel, const Device& device) {
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    Argument& argument = launch.arguments[i];
    if (launch.kernel.parameters[i].kind == ParameterKind::Value || argument.bytes.size() != sizeof(void*)) continue;
    const void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), argument.bytes.data(), sizeof pointer);
    argument.svm = launch.svm->find(pointer);
    if (argument.svm) argument.svm->checkReachableFrom(device, [&] { return rules::argumentName(launch.kernel, i); });
  }
  kernel.visitDeclared([&](const DeclaredMemory& declared) {
    for (const AllocationKind kind : kUsmKinds)
      launch.indirectKinds.set(kind, declared.kinds.has(kind) && rules::hasUsm(device.facts(), kind));
    for (const auto* pointers : {&declared.svm, &declared.usm}) {
      for (const void* pointer : *pointers) {
        if (auto allocation = launch.svm->find(pointer)) launch.declaredAllocations.push_back(std::move(allocation));
      }
    }
  });
}

template <cl_command_type kType>
Enqueue enqueueKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local, CLARIFY_EVENT_PARAMETERS) {
  Call::current().launches(handle);
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const auto kernel = resolve<Kernel>(handle, "kernel");
  requireSameContext(*kernel, "kernel", submission.queue(), "command_queue");
  Launch launch = checkLaunch(*kernel, submission.device(), {dimensions, offset, global, local});
  if (launch.range.isEmpty()) return submission.command(kType, NoAction());
  if (!launch.svm->isUnused()) attachAllocations(launch, *kernel, submission.device());
  if (kernel->context()->isObserved()) launch.contested = kernel->noteLaunch();
  return submission.command(kType, std::move(launch));
}

Enqueue enqueueTask(cl_command_queue queue, cl_kernel kernel, CLARIFY_EVENT_PARAMETERS) {
  constexpr size_t kOne = 1;
  return enqueueKernel<CL_COMMAND_TASK>(queue, kernel, 1, nullptr, &kOne, &kOne, CLARIFY_EVENT_ARGUMENTS);
}

/// It has the rules of a launch that leaves the group size to the device.
auto suggestGroupSize(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                      const size_t* global, size_t* suggested) {
  const auto device = resolve<Queue>(queue, "command_queue")->device();
  if (!device->facts().has("cl_khr_suggested_local_work_size"))
    rules::unsupportedFeature("cl_khr_suggested_local_work_size", "CL_DEVICE_EXTENSIONS").raise();
  const auto& required = resolve<Kernel>(handle, "kernel")->definitionOn(*device).info->requiredGroupSize;
  const Size3 requiredSize = {required[0], required[1], required[2]};
  const std::shared_ptr<const Operation> operation =
      enqueueKernel<CL_COMMAND_NDRANGE_KERNEL>(queue, handle, dimensions, offset, global,
                                               required[0] != 0 ? requiredSize.data() : nullptr, 0, nullptr, nullptr)
          .operation;
  rules::requirePointer("global_work_size", global != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
  if (!operation->as<Launch>()) rules::checkNotZero("the global size", 0, CL_INVALID_GLOBAL_WORK_SIZE);
  rules::requirePointer("suggested_local_work_size", suggested != nullptr);
  return [=] {
    const Launch& launch = *operation->as<Launch>();
    const Size3 size = launch.range.local ? *launch.range.local : device->suggestGroupSize(launch);
    std::copy_n(size.begin(), dimensions, suggested);
  };
}

Enqueue enqueueNativeKernel(cl_command_queue queue, void (*function)(void*), void* arguments, size_t size,
                            cl_uint count, const cl_mem* handles, const void** places, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  if (!submission.device().facts().nativeKernels)
    rules::unsupportedFeature("native kernels", "CL_DEVICE_EXECUTION_CAPABILITIES").raise();
  rules::requirePointer("user_func", function != nullptr);
  rules::checkOptionalList("args", arguments, "cb_args", size);
  rules::checkOptionalList("mem_list", static_cast<const void*>(handles), "num_mem_objects", count);
  rules::checkOptionalList("args_mem_loc", static_cast<const void*>(places), "num_mem_objects", count);
  rules::checkHostBox("args", lineAt(0), lineOf(size));
  std::vector<std::byte> copy(static_cast<std::byte*>(arguments), static_cast<std::byte*>(arguments) + size);
  std::vector<std::shared_ptr<Memory>> buffers;
  for (size_t i = 0; i < count; ++i) {
    const std::byte* data =
        handles[i] ? buffers.emplace_back(submission.buffer(handles[i], {"mem_list", i}))->data() : nullptr;
    const size_t offset = reinterpret_cast<uintptr_t>(places[i]) - reinterpret_cast<uintptr_t>(arguments);
    rules::checkRange("args", size, offset, sizeof data);
    std::memcpy(copy.data() + offset, static_cast<const void*>(&data), sizeof data);
  }
  return submission.command(
      CL_COMMAND_NATIVE_KERNEL,
      HostTask{[function, copy = std::move(copy)]() mutable { function(copy.data()); }, std::move(buffers)});
}

}  // namespace

void addLaunchCommands(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clEnqueueNDRangeKernel, enqueueKernel<CL_COMMAND_NDRANGE_KERNEL>);
  CLARIFY_ENTRY(clEnqueueTask, enqueueTask);
  CLARIFY_ENTRY(clEnqueueNativeKernel, enqueueNativeKernel);
  CLARIFY_EXTENSION_ENTRY(clCommandNDRangeKernelKHR, kRecorded<enqueueKernel<CL_COMMAND_NDRANGE_KERNEL>>);
  CLARIFY_EXTENSION_ENTRY(clGetKernelSuggestedLocalWorkSizeKHR, suggestGroupSize);
  addEntryPoint<&ExtensionCalls::clGetKernelSuggestedLocalWorkSize,
                Boundary<DispatchTable::EntryOf31, suggestGroupSize, "clGetKernelSuggestedLocalWorkSize", 310>>(
      extensionTable);
}

}  // namespace clarify::api
