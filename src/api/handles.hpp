#pragma once

#include "api/boundary.hpp"
#include "rules/parameters.hpp"
#include "runtime/context.hpp"
#include "runtime/handle_table.hpp"

namespace clarify::api {

/// The specification's name for a parameter, or for an entry of a list. It is only spelt out for a report.
struct ParameterName {
  ParameterName(const char* name) : name(name) {}  // NOLINT(google-explicit-constructor)
  ParameterName(const char* list, size_t index) : name(list), index(index) {}

  std::string text() const { return index ? format("{}[{}]", name, *index) : name; }

  const char* name;
  std::optional<size_t> index;
};

inline HandleFacts factsOf(const Object& object) { return HandleTable::instance().factsOf(object.handle()); }

[[noreturn]] void refuseHandle(const void* handle, ParameterName parameter, ObjectKind expected, cl_int code);

/// Looks a handle up, and refuses the call unless it is a usable object of that class.
template <class Class>
std::shared_ptr<Class> resolve(const void* handle, ParameterName parameter,
                               cl_int code = rules::invalidHandleCode(Class::kKind)) {
  auto object = std::static_pointer_cast<Class>(HandleTable::instance().find(handle, Class::kKind));
  if (!object) refuseHandle(handle, parameter, Class::kKind, code);
  if constexpr (Class::kKind == ObjectKind::Kernel) Call::current().concernsKernel(object->handle());
  if constexpr (std::is_same_v<Class, Context>) {
    Call::current().concerns(object);
  } else {
    Call::current().concerns(object->context());
  }
  return object;
}

/// `owner` is a context, or an object in one.
void requireSameContext(const Object& object, ParameterName parameter, const Object& owner,
                        ParameterName ownerParameter);

/// The position of a device, or of its ancestor, among those of a context or program, which `owner` names.
size_t resolveDeviceIn(const DeviceList& devices, std::string_view owner, cl_device_id handle, ParameterName parameter);

/// Gives the application a handle to a new object.
inline void* handOut(const std::shared_ptr<Object>& object) {
  return HandleTable::instance().add(object, Call::current().name());
}

inline cl_uint referenceCount(const Object& object) { return HandleTable::instance().referenceCount(object); }

/// Refuses an object that only the runtime still holds.
Release releaseOf(std::shared_ptr<Object> object, const char* parameter);

template <class Class, CallName kParameter>
Retain retain(const void* handle) {
  return {resolve<Class>(handle, kParameter.text.data())};
}

template <class Class, CallName kParameter>
Release release(const void* handle) {
  return releaseOf(resolve<Class>(handle, kParameter.text.data()), kParameter.text.data());
}

/// A property list with its final zero, for queries to give back. Empty if there was none.
template <class Property>
std::vector<Property> copyOfProperties(const Property* list, const rules::Properties& parsed) {
  return {list, list ? list + 2 * parsed.size() + 1 : list};
}

}  // namespace clarify::api
