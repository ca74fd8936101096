#include "api/handles.hpp"

namespace clarify::api {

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
  rules::badHandle(parameter, object.kind(), factsOf(object), rules::invalidHandleCode(object.kind())).raise();
}

}  // namespace clarify::api
