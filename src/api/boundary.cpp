#include "api/boundary.hpp"

#include "report/publish.hpp"
#include "runtime/context.hpp"

namespace clarify::api {

cl_int Call::fail() noexcept {
  cl_int code = CL_OUT_OF_HOST_MEMORY;
  try {
    Report report = reportOfCurrentException();
    code = report.code;
    report.call = name_;
    context_ ? context_->report(report) : publish(report);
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
