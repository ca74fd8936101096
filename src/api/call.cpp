#include "api/call.hpp"

#include "api/platform.hpp"
#include "api/watcher.hpp"
#include "report/publish.hpp"
#include "rules/versions.hpp"
#include "runtime/context.hpp"
#include "runtime/handle_table.hpp"

namespace clarify::api {

void Call::enter(const Context& context) {
  context_ = context.handle();
  const DeviceFacts& device = context.newest();
  if (version_ <= device.version) return;
  // Clients choose this call by the platform's version, and the bridge can make such a queue in any driver.
  const bool makesQueue = std::string_view(name_) == "clCreateCommandQueueWithProperties";
  if (makesQueue && device.isBridged && version_ <= Platform::version()) return;
  rules::versionTooOld(name_, version_, device).raise();
}

Report Call::describeFailure() const {
  Report report = reportOfCurrentException();
  report.call = name_;
  if (kernel_) report.kernel = HandleTable::instance().factsOf(kernel_).kernelName;
  if (launched_) rules::nameLaunchedKernel(report, HandleTable::instance().factsOf(launched_).kernelName);
  return report;
}

cl_int Call::fail() const noexcept {
  cl_int code = CL_OUT_OF_HOST_MEMORY;
  try {
    Report report = describeFailure();
    code = report.code;
    if (report.isProbe() || !mayReportCall()) return code;
    report.site = CallSite::capture().place();
    const auto context = std::static_pointer_cast<Context>(HandleTable::instance().find(context_, Context::kKind));
    context ? context->report(report) : static_cast<void>(publish(report));
  } catch (const std::exception&) {
    return code;  // There was no memory even for the report.
  }
  return code;
}

}  // namespace clarify::api
