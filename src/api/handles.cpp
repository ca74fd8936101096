#include "api/handles.hpp"

namespace clarify::api {
namespace {

[[noreturn]] void refuseRelease(const Object& object, const char* parameter) {
  refuseHandle(object.handle(), parameter, object.kind(), rules::invalidHandleCode(object.kind()));
}

}  // namespace

void refuseHandle(const void* handle, ParameterName parameter, ObjectKind expected, cl_int code) {
  const Refusal refusal = rules::badHandle(parameter.text(), expected, HandleTable::instance().factsOf(handle), code);
  // Drivers test a parameter for null, but seldom the entries of a list.
  if (handle || parameter.index) throw UnsafeHandle(refusal, handle);
  refusal.raise();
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

void* CreateObject::operator()() const { return handOut(make()); }

void Retain::operator()() const { HandleTable::instance().retain(object); }

Release releaseOf(std::shared_ptr<Object> object, const char* parameter) {
  if (referenceCount(*object) == 0) refuseRelease(*object, parameter);
  return {std::move(object), parameter};
}

void Release::operator()() const {
  // Another thread may have released the last reference since the call was validated.
  if (!HandleTable::instance().release(*object, Call::current().name())) refuseRelease(*object, parameter);
}

}  // namespace clarify::api
