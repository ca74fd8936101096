#include <cstring>

#include "api/submission.hpp"
#include "runtime/kernel.hpp"

namespace clarify::api {
namespace {

template <cl_command_type kType>
void enqueueKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                   const size_t* global, const size_t* local, CLARIFY_EVENT_PARAMETERS) {
  const Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const auto kernel = resolve<Kernel>(handle, "kernel");
  requireSameContext(*kernel, "kernel", submission.queue(), "command_queue");
  Device& device = submission.device();
  const Kernel::Definition& definition = kernel->definitionOn(device);
  const KernelLimit limit = device.limitOf(*definition.executable, *definition.info);
  Launch launch{
      .kernel = *definition.info,
      .range = rules::checkNDRange(*definition.info, device.facts(), limit, dimensions, offset, global, local),
      .largestGroup = limit.reported,
      .largestSvmAllocation = kernel->context()->svm().largestAllocation(),
      .sharedVirtualMemory = kernel->context()->svm().checkedAllocations()};
  kernel->checkArguments(launch.kernel, device.facts(), Rehearsal::current() ? nullptr : &launch.arguments);
  submission.enqueue(
      kType, launch.range.isEmpty() ? noWork() : device.prepareLaunch(definition.executable, std::move(launch)));
}

void enqueueTask(cl_command_queue queue, cl_kernel kernel, CLARIFY_EVENT_PARAMETERS) {
  constexpr size_t kOne = 1;
  enqueueKernel<CL_COMMAND_TASK>(queue, kernel, 1, nullptr, &kOne, &kOne, CLARIFY_EVENT_ARGUMENTS);
}

void enqueueNativeKernel(cl_command_queue queue, void (*function)(void*), void* arguments, size_t size, cl_uint count,
                         const cl_mem* handles, const void** places, CLARIFY_EVENT_PARAMETERS) {
  const Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  if (!submission.device().facts().nativeKernels)
    rules::unsupportedFeature("native kernels", "CL_DEVICE_EXECUTION_CAPABILITIES").raise();
  rules::requirePointer("user_func", function != nullptr);
  rules::checkOptionalList("args", arguments, "cb_args", size);
  rules::checkOptionalList("mem_list", static_cast<const void*>(handles), "num_mem_objects", count);
  rules::checkOptionalList("args_mem_loc", static_cast<const void*>(places), "num_mem_objects", count);
  std::vector<std::byte> copy(static_cast<std::byte*>(arguments), static_cast<std::byte*>(arguments) + size);
  std::vector<std::shared_ptr<Memory>> buffers;
  for (size_t i = 0; i < count; ++i) {
    const std::byte* data = buffers.emplace_back(submission.buffer(handles[i], {"mem_list", i}))->data();
    const size_t offset = reinterpret_cast<uintptr_t>(places[i]) - reinterpret_cast<uintptr_t>(arguments);
    rules::checkRange("args", size, offset, sizeof data);
    std::memcpy(copy.data() + offset, static_cast<const void*>(&data), sizeof data);
  }
  submission.enqueue(CL_COMMAND_NATIVE_KERNEL,
                     {[function, copy = std::move(copy), buffers = std::move(buffers)]() mutable {
                       function(copy.data());
                       for (const auto& buffer : buffers) buffer->assumeWritten();
                     }});
}

}  // namespace

void addLaunchCommands(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clEnqueueNDRangeKernel, enqueueKernel<CL_COMMAND_NDRANGE_KERNEL>);
  CLARIFY_ENTRY(clEnqueueTask, enqueueTask);
  CLARIFY_ENTRY(clEnqueueNativeKernel, enqueueNativeKernel);
}

}  // namespace clarify::api
