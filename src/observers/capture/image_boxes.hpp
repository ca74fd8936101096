#pragma once

#include "rules/byte_ranges.hpp"

namespace clarify::capture {

/// Some pixels of one row of an image, or some whole rows of one slice.
struct ImageBox {
  /// In the form that OpenCL's calls take, where the layers of a 1D array come second.
  Size3 originInCall(cl_mem_object_type type) const {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? Size3{origin[0], origin[2], 0} : origin;
  }

  Size3 origin;
  Size3 region;
  size_t offset;  ///< From the start of the range that was divided.
};

/// A capture stores an image without padding. This divides a range of those bytes, which holds whole pixels.
std::vector<ImageBox> boxesOf(const ImageFacts& image, Range range);

}  // namespace clarify::capture
