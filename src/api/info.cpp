#include "api/info.hpp"

#include <cstring>

namespace clarify::api {

cl_name_version nameWithVersion(const std::string& name, cl_version version) {
  cl_name_version entry{.version = version};
  name.copy(entry.name, sizeof entry.name - 1);
  return entry;
}

Info Info::handles(const DeviceList& devices) {
  std::vector<void*> handles;
  for (const auto& device : devices) handles.push_back(device->handle());
  return list(handles);
}

Info Info::versioned(std::span<const std::string> names, cl_version version) {
  std::vector<cl_name_version> entries;
  for (const std::string& name : names) entries.push_back(nameWithVersion(name, version));
  return list(entries);
}

void Info::deliver(cl_uint query, size_t capacity, void* value, size_t* size) const {
  if (value) {
    rules::checkQuerySize(query, capacity, bytes_.size());
    std::memcpy(value, bytes_.data(), bytes_.size());
  }
  if (size) *size = bytes_.size();
}

}  // namespace clarify::api
