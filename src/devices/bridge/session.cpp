#include "devices/bridge/session.hpp"

#include "rules/other_drivers.hpp"
#include "runtime/sampler.hpp"

namespace clarify::bridge {
namespace {

std::atomic<bool> exiting = false;

}  // namespace

Session::Session(const FoundDevice& device, std::string name)
    : device_(device),
      name_(std::move(name)),
      context_(nullptr, cl().clReleaseContext),
      transferQueue_(nullptr, cl().clReleaseCommandQueue) {
  const std::array<cl_context_properties, 3> properties = {CL_CONTEXT_PLATFORM,
                                                           reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int code = CL_SUCCESS;
  context_.reset(cl().clCreateContext(properties.data(), 1, &device_.id, nullptr, nullptr, &code));
  check("clCreateContext", code);
  // Exit handlers run in reverse order, so this one runs before those that the driver has registered so far.
  static const int kRegistered = std::atexit([] { exiting = true; });
  static_cast<void>(kRegistered);
}

Session::~Session() {
  if (!isExiting()) return;
  for (auto& [bits, sampler] : samplers_) std::ignore = sampler.release();
  std::ignore = transferQueue_.release();
  std::ignore = context_.release();
}

bool Session::isExiting() { return exiting; }

Refusal Session::failure(std::string_view what, cl_int code) const {
  return rules::driverFailed(cl().path, name_, what, code);
}

Shared<cl_command_queue> Session::createQueue(bool isTimed, std::span<const cl_queue_properties> hints) {
  const cl_command_queue_properties flags = isTimed ? CL_QUEUE_PROFILING_ENABLE : 0;
  auto* withProperties = cl().clCreateCommandQueueWithProperties;
  if (!withProperties)
    withProperties = find<decltype(clCreateCommandQueueWithProperties)>("clCreateCommandQueueWithPropertiesKHR");
  if (hints.empty() || !withProperties) {
    return create("clCreateCommandQueue", cl().clCreateCommandQueue, cl().clReleaseCommandQueue, context(), device(),
                  flags);
  }
  std::vector<cl_queue_properties> properties(hints.begin(), hints.end());
  properties.insert(properties.end(), {CL_QUEUE_PROPERTIES, flags, 0});
  return create("clCreateCommandQueueWithProperties", withProperties, cl().clReleaseCommandQueue, context(), device(),
                properties.data());
}

cl_sampler Session::sampler(uint32_t bits) {
  if (const auto known = samplers_.find(bits); known != samplers_.end()) return known->second.get();
  const Sampler::Description wanted = Sampler::describe(bits);
  cl_int code = CL_SUCCESS;
  cl_sampler made = cl().clCreateSampler(context(), wanted.normalized, wanted.addressing, wanted.filter, &code);
  check("clCreateSampler", code);
  return samplers_.try_emplace(bits, made, cl().clReleaseSampler).first->second.get();
}

cl_command_queue Session::transferQueue() {
  cl_int code = CL_SUCCESS;
  if (!transferQueue_) transferQueue_.reset(cl().clCreateCommandQueue(context(), device(), 0, &code));
  check("clCreateCommandQueue", code);
  return transferQueue_.get();
}

cl_ulong Session::clockOffset(cl_ulong deviceTime, cl_ulong ourTime) {
  // One offset for all commands keeps their order and the distances between them.
  if (!clockOffset_) clockOffset_ = ourTime - deviceTime;
  return *clockOffset_;
}

}  // namespace clarify::bridge
