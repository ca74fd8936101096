#include <bit>

#include "api/info.hpp"
#include "api/platform.hpp"
#include "rules/devices.hpp"

namespace clarify::api {
namespace {

using Notify = void(const char* text, const void* privateInfo, size_t privateBytes, void* userData);

std::vector<cl_context_properties> checkProperties(const cl_context_properties* list) {
  rules::Properties properties = rules::readProperties(
      reinterpret_cast<const cl_ulong*>(list),
      {{CL_CONTEXT_PLATFORM, "CL_CONTEXT_PLATFORM"}, {CL_CONTEXT_INTEROP_USER_SYNC, "CL_CONTEXT_INTEROP_USER_SYNC"}},
      CL_INVALID_PROPERTY);
  for (const auto& [name, value] : properties) {
    if (name == CL_CONTEXT_PLATFORM) resolve<Platform>(std::bit_cast<void*>(value), "CL_CONTEXT_PLATFORM");
    if (name == CL_CONTEXT_INTEROP_USER_SYNC && value > CL_TRUE) {
      rules::unknownConstant("CL_CONTEXT_INTEROP_USER_SYNC", static_cast<int64_t>(value), "CL_TRUE or CL_FALSE",
                             CL_INVALID_PROPERTY)
          .raise();
    }
  }
  return copyOfProperties(list, properties);
}

/// What a context has besides its devices.
struct ContextParameters {
  std::vector<cl_context_properties> properties;
  Context::Listener listener;
};

ContextParameters checkParameters(const cl_context_properties* list, Notify* notify, void* userData) {
  ContextParameters parameters{checkProperties(list)};
  rules::checkCallback(notify != nullptr, userData);
  if (notify) parameters.listener = [=](const std::string& text) { notify(text.c_str(), nullptr, 0, userData); };
  return parameters;
}

CreateObject createContext(const cl_context_properties* list, cl_uint count, const cl_device_id* handles,
                           Notify* notify, void* userData) {
  const ContextParameters parameters = checkParameters(list, notify, userData);
  rules::checkRequiredList("devices", handles, "num_devices", count);
  DeviceList devices;
  for (size_t i = 0; i < count; ++i) {
    const auto device = resolve<Device>(handles[i], {"devices", i});
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return {[=] { return std::make_shared<Context>(devices, parameters.properties, parameters.listener); }};
}

CreateObject createContextFromType(const cl_context_properties* list, cl_device_type type, Notify* notify,
                                   void* userData) {
  const ContextParameters parameters = checkParameters(list, notify, userData);
  rules::checkDeviceType(type);
  return {[=] {
    return std::make_shared<Context>(Platform::devicesOfType(type, /*isTaken=*/true), parameters.properties,
                                     parameters.listener);
  }};
}

std::optional<Info> contextInfo(const Context& context, cl_uint query) {
  switch (query) {
    case CL_CONTEXT_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(context));
    case CL_CONTEXT_NUM_DEVICES: return Info::of<cl_uint>(context.devices().size());
    case CL_CONTEXT_DEVICES: return Info::handles(context.devices());
    case CL_CONTEXT_PROPERTIES: return Info::list(context.properties());
    default: return std::nullopt;
  }
}

auto setDestructorCallback(cl_context handle, void (*notify)(cl_context, void*), void* userData) {
  const auto context = resolve<Context>(handle, "context");
  rules::requirePointer("pfn_notify", notify != nullptr);
  return [=] { context->destructorCallbacks().add([=] { notify(handle, userData); }); };
}

}  // namespace

void addContextCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateContext, createContext);
  CLARIFY_ENTRY(clCreateContextFromType, createContextFromType);
  CLARIFY_ENTRY(clRetainContext, retain<Context, "context">);
  CLARIFY_ENTRY(clReleaseContext, release<Context, "context">);
  CLARIFY_ENTRY(clGetContextInfo, getInfo<Context, "context", contextInfo>);
  CLARIFY_ENTRY(clSetContextDestructorCallback, setDestructorCallback);
}

}  // namespace clarify::api
