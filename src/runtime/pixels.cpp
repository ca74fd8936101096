#include "runtime/pixels.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "rules/image_formats.hpp"

namespace clarify {
namespace {

/// For each stored channel, its place in the colour.
std::string_view channelsOf(cl_channel_order order) {
  switch (order) {
    case CL_RGBA: return "0123";
    case CL_BGRA: return "2103";
    case CL_ARGB: return "3012";
    case CL_RG: return "01";
    case CL_RA: return "03";
    case CL_A: return "3";
    default: return "0";
  }
}

int64_t normalized(uint32_t bits, float lowest, float scale) {
  const float value = std::bit_cast<float>(bits) * scale;
  if (std::isnan(value)) return 0;
  // Unlike rint, this does not depend on the application's rounding mode.
  const float limited = std::clamp(value, lowest, scale);
  return static_cast<int64_t>(limited - std::remainder(limited, 1.0F));
}

int64_t encodeChannel(cl_channel_type type, uint32_t bits) {
  const auto number = std::bit_cast<int32_t>(bits);
  switch (type) {
    case CL_UNORM_INT8: return normalized(bits, 0, UINT8_MAX);
    case CL_UNORM_INT16: return normalized(bits, 0, UINT16_MAX);
    case CL_SNORM_INT8: return normalized(bits, INT8_MIN, INT8_MAX);
    case CL_SNORM_INT16: return normalized(bits, INT16_MIN, INT16_MAX);
    case CL_SIGNED_INT8: return std::clamp(number, INT8_MIN, INT8_MAX);
    case CL_SIGNED_INT16: return std::clamp(number, INT16_MIN, INT16_MAX);
    case CL_UNSIGNED_INT8: return std::min<uint32_t>(bits, UINT8_MAX);
    case CL_UNSIGNED_INT16: return std::min<uint32_t>(bits, UINT16_MAX);
    case CL_HALF_FLOAT: return cl_half_from_float(std::bit_cast<float>(bits), CL_HALF_RTE);
    default: return bits;
  }
}

}  // namespace

std::string encodePixel(const cl_image_format& format, const void* colour) {
  const std::string_view channels = channelsOf(format.image_channel_order);
  std::string pixel;
  for (const char channel : channels) {
    uint32_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(colour) + (channel - '0') * sizeof bits, sizeof bits);
    const int64_t encoded = encodeChannel(format.image_channel_data_type, bits);
    pixel.append(reinterpret_cast<const char*>(&encoded), pixelBytes(format) / channels.size());
  }
  return pixel;
}

}  // namespace clarify
