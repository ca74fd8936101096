#include "rules/image_formats.hpp"

#include "report/names.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

size_t channelBytes(cl_channel_type type) {
  switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT: return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 4;
    default: return 0;
  }
}

}  // namespace

size_t pixelBytes(const cl_image_format& format) {
  const cl_channel_type type = format.image_channel_data_type;
  const size_t bytes = channelBytes(type);
  const bool isInteger = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
  switch (format.image_channel_order) {
    case CL_R:
    case CL_A: return bytes;
    case CL_INTENSITY:
    case CL_LUMINANCE: return isInteger ? 0 : bytes;
    case CL_DEPTH: return type == CL_UNORM_INT16 || type == CL_FLOAT ? bytes : 0;
    case CL_RG:
    case CL_RA:
    case CL_Rx: return 2 * bytes;
    case CL_RGx: return 3 * bytes;
    case CL_RGBA: return type == CL_UNORM_INT_101010_2 ? 4 : 4 * bytes;
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR: return bytes == 1 ? 4 : 0;
    case CL_sRGB: return type == CL_UNORM_INT8 ? 3 : 0;
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA: return type == CL_UNORM_INT8 ? 4 : 0;
    case CL_RGB:
    case CL_RGBx:
      if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555) return 2;
      return type == CL_UNORM_INT_101010 ? 4 : 0;
    default: return 0;
  }
}

std::string formatName(const cl_image_format& format) {
  return clarify::format("{} of {}", constantName(format.image_channel_order),
                         constantName(format.image_channel_data_type));
}

bool offersFormat(const DeviceFacts& device, const cl_image_format& format, cl_mem_object_type type) {
  const bool allowsDepth = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  return (allowsDepth || format.image_channel_order != CL_DEPTH) &&
         std::ranges::any_of(device.images.formats, [&](const cl_image_format& offered) { return offered == format; });
}

std::vector<cl_image_format> supportedFormats(Devices devices, cl_mem_object_type type) {
  std::vector<cl_image_format> formats;
  for (const DeviceFacts* device : devices) {
    for (const cl_image_format& format : device->images.formats) {
      const bool isKnown = std::ranges::any_of(formats, [&](const cl_image_format& known) { return known == format; });
      if (!isKnown && offersFormat(*device, format, type)) formats.push_back(format);
    }
  }
  return formats;
}

}  // namespace clarify
