#include <cstring>

#include "api/submission.hpp"
#include "rules/repairs.hpp"
#include "runtime/kernel.hpp"
#include "runtime/order.hpp"
#include "support/settings.hpp"

namespace clarify::api {
namespace {

struct RangeParameters {
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

Launch checkLaunch(const Kernel& kernel, const KernelInfo& info, const DeviceFacts& limits, const KernelLimit& limit,
                   const RangeParameters& range) {
  Launch launch{
      .kernel = info,
      .range = rules::checkNDRange(info, limits, limit, range.dimensions, range.offset, range.global, range.local),
      .largestGroup = limit.reported,
      .largestSvmAllocation = kernel.context()->svm().largestAllocation(),
      .sharedVirtualMemory = kernel.context()->svm().checkedAllocations()};
  kernel.checkArguments(info, limits, Rehearsal::current() ? nullptr : &launch.arguments);
  return launch;
}

/// Every other rule is asked again, so a repair hides no mistake.
Launch checkRepair(const Refusal& refusal, const Kernel& kernel, const KernelInfo& info, const DeviceFacts& limits,
                   const RangeParameters& range) {
  try {
    Launch launch = checkLaunch(kernel, info, limits, {limits.maxGroupSize, limits.maxGroupSize}, range);
    launch.refusal = std::make_shared<const Report>(refusal.report());
    return launch;
  } catch (const Refusal& other) {
    if (!rules::isRepairable(other.report())) throw;
    Refusal(refusal).note("--repair cannot help, since Clarify's CPU device would refuse it too").raise();
  }
}

Launch checkLaunch(const Kernel& kernel, const Kernel::Definition& definition, Device& device,
                   const RangeParameters& range) {
  const auto& [info, executable] = definition;
  try {
    return checkLaunch(kernel, *info, device.launchLimits(), device.limitOf(*executable, *info), range);
  } catch (const Refusal& refusal) {
    if (!settings().repairs || Rehearsal::current() || !rules::isRepairable(refusal.report())) throw;
    return checkRepair(refusal, kernel, *info, device.repairLimits(), range);
  }
}

Work launchWork(const Kernel& kernel, Device& device, const RangeParameters& range) {
  const Kernel::Definition& definition = kernel.definitionOn(device);
  Launch launch = checkLaunch(kernel, definition, device, range);
  if (launch.range.isEmpty()) return noWork();
  std::vector<Access> accesses = kernel.context()->isBridged() ? accessesOf(launch) : std::vector<Access>();
  Work work = device.prepareLaunch(definition.executable, std::move(launch));
  if (accesses.empty()) return work;
  if (!work.order) work.order = std::make_shared<Order>();
  work.order->accesses = std::move(accesses);
  return work;
}

template <cl_command_type kType>
void enqueueKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                   const size_t* global, const size_t* local, CLARIFY_EVENT_PARAMETERS) {
  Call::current().launches(handle);
  const Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const auto kernel = resolve<Kernel>(handle, "kernel");
  requireSameContext(*kernel, "kernel", submission.queue(), "command_queue");
  submission.enqueue(kType, launchWork(*kernel, submission.device(), {dimensions, offset, global, local}));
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
  const auto order = submission.queue().context()->isBridged() ? std::make_shared<Order>() : nullptr;
  for (size_t i = 0; order && i < buffers.size(); ++i) order->accesses.emplace_back(buffers[i], Access::Kind::Change);
  submission.enqueue(CL_COMMAND_NATIVE_KERNEL,
                     {.run =
                          [function, copy = std::move(copy), buffers = std::move(buffers)]() mutable {
                            function(copy.data());
                            for (const auto& buffer : buffers) buffer->assumeWritten();
                          },
                      .order = order});
}

}  // namespace

void addLaunchCommands(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clEnqueueNDRangeKernel, enqueueKernel<CL_COMMAND_NDRANGE_KERNEL>);
  CLARIFY_ENTRY(clEnqueueTask, enqueueTask);
  CLARIFY_ENTRY(clEnqueueNativeKernel, enqueueNativeKernel);
}

}  // namespace clarify::api
