#include "runtime/pixels.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "rules/image_formats.hpp"

namespace clarify {
namespace {

/// For each stored channel, its place in the colour.
std::string_view channelsOf(cl_channel_order order) {
  switch (order) {
    case CL_RGBA:
    case CL_sRGBA:
    case CL_sRGBx: return "0123";
    case CL_BGRA:
    case CL_sBGRA: return "2103";
    case CL_ABGR: return "3210";
    case CL_sRGB: return "012";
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

uint32_t toSrgb(uint32_t bits) {
  const auto linear = std::bit_cast<float>(bits);
  return std::bit_cast<uint32_t>(linear < 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F);
}

/// The bits of red, green, blue and alpha, from the highest down. All are zero unless the type packs them in one word.
std::array<unsigned, 4> packedWidths(cl_channel_type type) {
  switch (type) {
    case CL_UNORM_SHORT_565: return {5, 6, 5, 0};
    case CL_UNORM_SHORT_555: return {5, 5, 5, 0};
    case CL_UNORM_INT_101010: return {10, 10, 10, 0};
    case CL_UNORM_INT_101010_2: return {10, 10, 10, 2};
    default: return {};
  }
}

}  // namespace

std::string encodePixel(const cl_image_format& format, const void* colour) {
  const auto bitsOf = [&](size_t place) {
    uint32_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(colour) + place * sizeof bits, sizeof bits);
    const bool isSrgb = format.image_channel_order >= CL_sRGB && format.image_channel_order <= CL_sBGRA;
    return isSrgb && place < 3 ? toSrgb(bits) : bits;
  };
  if (const std::array<unsigned, 4> widths = packedWidths(format.image_channel_data_type); widths[0] != 0) {
    int64_t word = 0;
    for (size_t i = 0; i < widths.size(); ++i)
      word =
          word << widths[i] | (widths[i] == 0 ? 0 : normalized(bitsOf(i), 0, static_cast<float>((1 << widths[i]) - 1)));
    return {reinterpret_cast<const char*>(&word), pixelBytes(format)};
  }
  const std::string_view channels = channelsOf(format.image_channel_order);
  std::string pixel;
  for (const char channel : channels) {
    const int64_t encoded = encodeChannel(format.image_channel_data_type, bitsOf(channel - '0'));
    pixel.append(reinterpret_cast<const char*>(&encoded), pixelBytes(format) / channels.size());
  }
  return pixel;
}

}  // namespace clarify
