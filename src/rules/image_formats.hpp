#pragma once

#include "rules/memory_facts.hpp"

namespace clarify {

/// Zero if the order and the type do not form a format.
size_t pixelBytes(const cl_image_format& format);
std::string formatName(const cl_image_format& format);

constexpr bool operator==(const cl_image_format& a, const cl_image_format& b) {
  return a.image_channel_order == b.image_channel_order && a.image_channel_data_type == b.image_channel_data_type;
}

bool offersFormat(const DeviceFacts& device, const cl_image_format& format, cl_mem_object_type type);
/// The formats that at least one of the devices offers for this type of image.
std::vector<cl_image_format> supportedFormats(Devices devices, cl_mem_object_type type);

}  // namespace clarify
