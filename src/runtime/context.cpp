#include "runtime/context.hpp"

#include "report/publish.hpp"

namespace clarify {

Context::Context(DeviceList devices, std::vector<cl_context_properties> properties, Listener listener)
    : Object(kKind), devices_(std::move(devices)), properties_(std::move(properties)), listener_(std::move(listener)) {
  for (const auto& device : devices_) {
    deviceFacts_.push_back(&device->facts());
    for (const std::shared_ptr<Observer>& observer : device->options().observers) {
      if (std::ranges::count(observers_, observer) == 0) observers_.push_back(observer);
    }
  }
  newest_ = *std::ranges::max_element(deviceFacts_, {}, &DeviceFacts::version);
  isBridged_ = std::ranges::any_of(deviceFacts_, &DeviceFacts::isBridged);
}

void Context::report(Report report) const {
  // A listener whose own OpenCL call is refused would otherwise be called without end.
  static thread_local bool isInListener = false;
  if (!publishLocated(report) || !listener_ || isInListener) return;
  const std::string text = toText(report);
  isInListener = true;
  listener_(text);
  isInListener = false;
}

Report reportOfCurrentException() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.report();
  } catch (const std::bad_alloc&) {
    return Refusal(Rule::OutOfMemory, CL_OUT_OF_HOST_MEMORY, "the host is out of memory")
        .help("release objects that are no longer needed, and check the process's memory limits")
        .report();
  } catch (const std::exception& error) {
    return Refusal(Rule::SystemFailure, CL_OUT_OF_RESOURCES, "{}", error.what()).report();
  }
}

}  // namespace clarify
