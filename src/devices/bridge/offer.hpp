#pragma once

#include <map>
#include <optional>

#include "devices/bridge/drivers.hpp"

namespace clarify::bridge {

/// What the bridge offers of a device: the driver's own answers, without what does not work through Clarify.
class Offer {
 public:
  /// Throws if the driver does not answer.
  explicit Offer(FoundDevice device);

  const FoundDevice& device() const { return device_; }
  /// These also list the extensions that Clarify provides for any driver, and that the queries leave out.
  const DeviceFacts& facts() const { return facts_; }
  /// Those of a CPU device that stands in for this one.
  DeviceFacts factsOn(const DeviceFacts& host) const;

  /// These are empty if the driver refuses the query.
  std::optional<std::string> answer(cl_device_info query) const;
  std::optional<std::string> platformAnswer(cl_platform_info query) const;
  std::vector<cl_image_format> imageFormats(cl_mem_flags flags, cl_mem_object_type type) const;

 private:
  void readImageFormats();
  std::string withoutWithheld(std::string_view namesWithVersions) const;

  FoundDevice device_;
  DeviceFacts facts_;
  std::map<std::pair<cl_mem_flags, cl_mem_object_type>, std::vector<cl_image_format>> formats_;
};

/// The bytes of a driver's answer to a query. Empty if it refuses.
template <class Query, class... Arguments>
std::optional<std::string> askBytes(Query query, Arguments... arguments) {
  size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return std::nullopt;
  std::string bytes(size, '\0');
  return size == 0 || query(arguments..., size, bytes.data(), nullptr) == CL_SUCCESS ? std::optional(bytes)
                                                                                     : std::nullopt;
}

}  // namespace clarify::bridge
