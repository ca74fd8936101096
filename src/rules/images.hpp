#pragma once

#include "rules/memory_facts.hpp"
#include "rules/parameters.hpp"

namespace clarify::rules {

void checkHasImages(Devices devices);
/// One device of a context suffices to make an image, but another may be unable to use it.
void checkImageOn(const MemoryFacts& image, const DeviceFacts& device);
void checkImageType(std::string_view parameter, cl_mem_object_type type, cl_int code);

/// Checks what an image is created with, and gives its layout in the host's memory or in `parent`, which may be null.
ImageFacts checkImage(const cl_image_format* format, const cl_image_desc* description, bool hasHostPointer,
                      const MemoryFacts* parent, Devices devices);

/// clCreateImage3D, unlike clCreateImage, takes no image of one slice.
void checkOldImageDepth(size_t depth);

/// Pixels of an image, in the terms of a transfer of bytes.
struct ImageRegion {
  Box box;
  Size3 region;
};
ImageRegion checkImageRegion(std::string_view parameter, const MemoryFacts& image, std::string_view originName,
                             const size_t* origin, const size_t* region);
/// The host's side of clEnqueueReadImage and clEnqueueWriteImage.
Box checkHostImageLayout(const MemoryFacts& image, const Size3& region, size_t rowPitch, size_t slicePitch);

void checkSameFormat(const MemoryFacts& source, const MemoryFacts& destination);
void checkNotOwnBuffer(const MemoryFacts& image, bool isMadeOfBuffer);

void checkSampler(cl_ulong normalized, cl_ulong addressing, cl_ulong filter);

/// The size of a buffer, or that of an image without the padding after its last row, which is never touched.
size_t usedBytes(const MemoryFacts& facts);

}  // namespace clarify::rules
