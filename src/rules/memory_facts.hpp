#pragma once

#include "rules/device_facts.hpp"

namespace clarify {

/// Where a box of bytes starts in an object, and how far apart its rows and slices lie. Its extent is a separate Size3,
/// which OpenCL calls the region.
struct Box {
  size_t offset = 0;
  size_t rowPitch = 0;
  size_t slicePitch = 0;

  /// The offset after its last byte. `region` is bytes, rows and slices, none of them zero.
  size_t end(const Size3& region) const;
};

struct ImageFacts {
  cl_image_format format{};
  size_t pixelBytes = 0;
  /// Pixels, rows and slices. The layers of an array are its slices, even in one dimension.
  Size3 size{};
  size_t rowPitch = 0;
  size_t slicePitch = 0;
};

struct MemoryFacts {
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  size_t size = 0;
  bool isSubBuffer = false;
  size_t rootOffset = 0;  ///< Where its bytes start in the object that owns them.
  ImageFacts image;
  cl_bitfield nvidiaFlags = 0;  ///< Those of clCreateBufferNV.

  bool isImage() const { return type != CL_MEM_OBJECT_BUFFER; }
};

constexpr bool isImageArray(cl_mem_object_type type) {
  return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}
constexpr bool hasSlices(cl_mem_object_type type) { return isImageArray(type) || type == CL_MEM_OBJECT_IMAGE3D; }
constexpr bool hasRows(cl_mem_object_type type) {
  return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
}

}  // namespace clarify
