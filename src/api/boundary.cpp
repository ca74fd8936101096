#include "api/boundary.hpp"

#include "report/publish.hpp"
#include "runtime/context.hpp"
#include "runtime/handle_table.hpp"

namespace clarify::api {

void Call::enter(const std::shared_ptr<Context>& context) {
  context_ = context;
  if (version_ > context->newest().version) rules::versionTooOld(name_, version_, context->newest()).raise();
}

cl_int Call::fail() noexcept {
  cl_int code = CL_OUT_OF_HOST_MEMORY;
  try {
    Report report = reportOfCurrentException();
    code = report.code;
    report.call = name_;
    if (report.isProbe()) return code;
    if (kernel_) report.kernel = *kernel_;
    if (launched_) rules::nameLaunchedKernel(report, HandleTable::instance().factsOf(launched_).kernelName);
    if (Rehearsal* rehearsal = Rehearsal::current()) {
      rehearsal->report = std::make_unique<Report>(std::move(report));
      return code;
    }
    report.site = CallSite::capture().place();
    context_ ? context_->report(report) : static_cast<void>(publish(report));
  } catch (const std::exception&) {
    return code;  // There was no memory even for the report.
  }
  return code;
}

const cl_icd_dispatch& dispatchTable() {
  static const cl_icd_dispatch kTable = [] {
    cl_icd_dispatch table{};
    for (const auto add :
         {addPlatformCalls, addDeviceCalls, addContextCalls, addQueueCalls, addEventCalls, addMemoryCalls,
          addBufferCommands, addImageCalls, addImageCommands, addSamplerCalls, addSvmCalls, addProgramCalls,
          addBuildCalls, addKernelCalls, addKernelQueries, addLaunchCommands, addUnsupportedCalls}) {
      add(table);
    }
    return table;
  }();
  return kTable;
}

}  // namespace clarify::api
