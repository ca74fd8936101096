#include "explain/repairs.hpp"

#include "devices/vendor/health.hpp"
#include "explain/program_repairs.hpp"
#include "explain/program_sources.hpp"
#include "explain/verdict.hpp"
#include "explain/watched_call.hpp"
#include "explain/watched_device.hpp"
#include "rules/other_drivers.hpp"

namespace clarify::explain {
namespace {

decltype(cl_icd_dispatch::clEnqueueNDRangeKernel) launchInDriver;

/// The report for a launch that was not repaired, on its way up to the watcher.
thread_local std::optional<Report> pendingCause;

WatchedExecutable& executableOf(const Launch& launch) { return static_cast<WatchedExecutable&>(*launch.executable); }

size_t reportedLimit(const Launch& launch, const DeviceFacts& device) {
  const size_t limit = executableOf(launch).groupLimits.at(launch.kernel.name);
  return limit == 0 ? device.maxGroupSize : limit;
}

Report refusalOf(const Launch& launch, const DeviceFacts& device, cl_int code) {
  Report report = launch.refusal ? *launch.refusal
                                 : rules::driverRefusedLaunch(code, launch.kernel, device, launch.range,
                                                              reportedLimit(launch, device))
                                       .report();
  report.code = code;
  rules::nameLaunchedKernel(report, launch.kernel.name);
  return report;
}

/// Programs may have kernels of one name, which one line launches. Their reports then differ only in the advice.
Report keptApart(Report report, std::string_view advice) {
  const HostPlace site = CallSite::capture().place().value_or(HostPlace());
  report.cause = format("{}:{} {} {}", site.file, site.line, report.message, advice);
  return report;
}

Report declined(Report refusal, const Launch& launch, std::string_view reason) {
  std::erase_if(refusal.helps, [](const std::string& help) { return help.find("--repair") != help.npos; });
  refusal.notes.push_back(format("--repair cannot help, since {}", reason));
  if (!std::ranges::all_of(launch.module->units, isKnown)) {
    refusal.helps.emplace_back(
        "or make the program build from source, by turning off its cache of binaries; for PyOpenCL set "
        "PYOPENCL_NO_CACHE=1, and for OpenCV OPENCV_OPENCL_CACHE_ENABLE=0");
  }
  return keptApart(std::move(refusal), reason);
}

bool fitsLocalMemory(const RepairableCall& call) {
  size_t bytes = rules::localMemoryUse(call.launch.kernel, {});
  for (const Argument& argument : call.launch.arguments) bytes = saturatingAdd(bytes, argument.localBytes);
  return bytes <= call.device.localMemory;
}

/// A valid launch that gets one of the first two codes can only have too large a group, whatever limits were reported.
bool mayBeRepaired(const RepairableCall& call, const Report& refusal) {
  return refusal.code == CL_INVALID_WORK_GROUP_SIZE || refusal.code == CL_INVALID_WORK_ITEM_SIZE ||
         (refusal.code == CL_OUT_OF_RESOURCES && rules::isRepairable(refusal)) ||
         rules::mayLackRegisters(refusal, call.launch.range, reportedLimit(call.launch, call.device));
}

/// Gives the code for the application.
cl_int launchOrRepair(const RepairableCall& call) {
  const Launch& launch = call.launch;
  ProgramRepairs& repairs = *executableOf(launch).repairs;
  std::optional<cl_int> code;
  try {
    const std::optional<cl_int> repeated = repairs.repeat(call);
    code = repeated ? repeated : call.send(call.kernel, launch.range.global.data(), launch.range.local->data());
    if (code == CL_SUCCESS && !repeated && launch.refusal) {
      Report tolerated = refusalOf(launch, call.device, launch.refusal->code);
      tolerated.call = "clEnqueueNDRangeKernel";
      reportTolerated(tolerated);
    }
    if (code == CL_SUCCESS) return CL_SUCCESS;
    const Report refusal = refusalOf(launch, call.device, *code);
    auto* context = vendor::ask<cl_context>(real().clGetKernelInfo, call.kernel, CL_KERNEL_CONTEXT);
    if (vendor::tryContext(real(), context, call.deviceHandle) != CL_SUCCESS) {
      pendingCause = rules::followsEarlierFailure(*code, launch.kernel, call.device).report();
    } else if (!fitsLocalMemory(call)) {
      throw rewrite::Declined("the kernel needs more local memory than the device has, in groups of any size");
    } else if (repeated) {
      throw rewrite::Declined("the driver refuses this launch, though it has taken others that were repaired so");
    } else if (mayBeRepaired(call, refusal)) {
      const Report repaired = repairs.repair(call, refusal);
      publishHere(keptApart(repaired, join(repaired.helps, " ")));
      return CL_SUCCESS;
    }
  } catch (const std::exception& obstacle) {
    pendingCause =
        declined(refusalOf(launch, call.device, code.value_or(CL_INVALID_WORK_GROUP_SIZE)), launch, obstacle.what());
  }
  return code.value_or(CL_INVALID_WORK_GROUP_SIZE);
}

cl_int enqueueRepairing(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                        const size_t* global, const size_t* local, cl_uint waitCount, const cl_event* waitList,
                        cl_event* event) {
  pendingCause.reset();
  const auto send = [&](cl_kernel sent, const size_t* sentGlobal, const size_t* sentLocal) {
    return launchInDriver(queue, sent, dimensions, offset, sentGlobal, sentLocal, waitCount, waitList, event);
  };
  const api::Validation validation = api::validatorOf<&cl_icd_dispatch::clEnqueueNDRangeKernel>(
      queue, kernel, dimensions, offset, global, local, waitCount, waitList, event);
  const auto* enqueue = validation.commit ? std::get_if<api::Enqueue>(&*validation.commit) : nullptr;
  const auto* launch = enqueue ? enqueue->operation->as<Launch>() : nullptr;
  if (!launch || !launch->range.local) return send(kernel, global, local);
  const Device& device = *enqueue->queue->device();
  WatchedCall trials;
  return launchOrRepair({*launch, device.facts(), realHandleOf<cl_device_id>(device), kernel, send});
}

}  // namespace

vendor::OpenCl withRepairs(vendor::OpenCl driver) {
  if (driver.clEnqueueNDRangeKernel) launchInDriver = std::exchange(driver.clEnqueueNDRangeKernel, enqueueRepairing);
  return driver;
}

DeviceFacts limitsOfRepairs(DeviceFacts device) {
  // A larger group is a mistake, such as the global size in the place of the local one.
  constexpr size_t kLargestGroup = 4096;
  device.maxGroupSize = std::max(device.maxGroupSize, kLargestGroup);
  device.maxItemSizes.fill(device.maxGroupSize);
  device.localMemory = std::numeric_limits<decltype(device.localMemory)>::max();
  return device;
}

Report causeOfRefusedLaunch(const Launch& launch, const DeviceFacts& device, cl_int code) {
  std::optional<Report> cause = std::exchange(pendingCause, std::nullopt);
  return cause ? std::move(*cause) : refusalOf(launch, device, code);
}

}  // namespace clarify::explain
