#pragma once

#include "api/handles.hpp"

namespace clarify::api {

cl_name_version nameWithVersion(const std::string& name, cl_version version);

/// The bytes of the answer to a query.
class Info {
 public:
  /// The type is spelt out at each use, since the specification fixes it.
  template <class Value>
  static Info of(const std::type_identity_t<Value>& value) {
    return list(std::span<const Value>(&value, 1));
  }

  template <class Range>
  static Info list(const Range& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return Info({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  static Info text(std::string_view text) { return Info(std::string(text) + '\0'); }
  static Info flag(bool value) { return of<cl_bool>(value ? CL_TRUE : CL_FALSE); }
  static Info handle(const Object* object) { return of<void*>(object ? object->handle() : nullptr); }
  static Info handles(const DeviceList& devices);
  /// For CL_DEVICE_OPENCL_C_FEATURES and similar queries.
  static Info versioned(std::span<const std::string> names, cl_version version);

  /// Copies the answer to the application, or refuses a place that is too small for it.
  void deliver(cl_uint query, size_t capacity, void* value, size_t* size) const;

 private:
  explicit Info(std::string bytes) : bytes_(std::move(bytes)) {}

  std::string bytes_;
};

/// The commit of a query.
struct Answer {
  void operator()() const { info.deliver(query, capacity, value, size); }

  Info info;
  cl_uint query;
  size_t capacity;
  void* value;
  size_t* size;
};

/// The first half of a clGet*Info call. `kAnswer` gives nothing for an unknown query.
template <class Class, CallName kParameter, std::optional<Info> (*kAnswer)(const Class&, cl_uint)>
Answer getInfo(const void* handle, cl_uint query, size_t capacity, void* value, size_t* size) {
  std::optional<Info> info = kAnswer(*resolve<Class>(handle, kParameter.text.data()), query);
  if (!info) rules::unknownQuery(query).raise();
  return {std::move(*info), query, capacity, value, size};
}

}  // namespace clarify::api
