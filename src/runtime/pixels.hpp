#pragma once

#include <CL/cl.h>

#include <string>

namespace clarify {

/// The bytes of one pixel of that colour, which is four floats, ints or uints, or one float for a depth image.
std::string encodePixel(const cl_image_format& format, const void* colour);

}  // namespace clarify
