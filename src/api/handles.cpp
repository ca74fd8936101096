#include "api/handles.hpp"

namespace clarify::api {

void refuseHandle(const void* handle, ParameterName parameter, ObjectKind expected, cl_int code) {
  // Drivers test a parameter for null, but seldom the entries of a list.
  if (Rehearsal::current() && (handle || parameter.index)) Rehearsal::current()->badHandle = handle;
  rules::badHandle(parameter.text(), expected, HandleTable::instance().factsOf(handle), code).raise();
}

void requireSameContext(const Object& object, ParameterName parameter, const Object& owner,
                        ParameterName ownerParameter) {
  const Object& context = owner.context() ? *owner.context() : owner;
  if (object.context().get() == &context) return;
  rules::contextMismatch({parameter.text(), factsOf(object), factsOf(*object.context())},
                         {ownerParameter.text(), factsOf(owner), factsOf(context)})
      .raise();
}

size_t resolveDeviceIn(const DeviceList& devices, std::string_view owner, cl_device_id handle,
                       ParameterName parameter) {
  const auto device = resolve<Device>(handle, parameter);
  if (const std::optional<size_t> index = indexOfDevice(devices, *device)) return *index;
  const auto describe = [](const Device& any) {
    return format("{}{}", any.parent() ? "a part of " : "", any.facts().name);
  };
  std::vector<std::string> names;
  for (const auto& own : devices) names.push_back(describe(*own));
  rules::foreignDevice(parameter.text(), describe(*device), owner, names).raise();
}

void releaseReference(const Object& object, const char* parameter) {
  if (HandleTable::instance().release(object, Call::current().name())) return;
  refuseHandle(object.handle(), parameter, object.kind(), rules::invalidHandleCode(object.kind()));
}

}  // namespace clarify::api
