#include "rules/images.hpp"

#include "report/names.hpp"
#include "rules/buffers.hpp"
#include "rules/image_formats.hpp"
#include "rules/transfers.hpp"
#include "support/arithmetic.hpp"

namespace clarify::rules {
namespace {

void checkFormat(const cl_image_format& format, cl_mem_object_type type, Devices devices) {
  if (std::ranges::any_of(devices, [&](const DeviceFacts* device) { return offersFormat(*device, format, type); }))
    return;
  const auto [order, channelType] = format;
  if (order < CL_R || order > CL_ABGR)
    unknownConstant("image_channel_order", order, "an order such as CL_RGBA", CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
        .raise();
  if (channelType < CL_SNORM_INT8 || channelType > CL_UNORM_INT_101010_2)
    unknownConstant("image_channel_data_type", channelType, "a type such as CL_FLOAT",
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
        .raise();
  Refusal refusal = pixelBytes(format) == 0 ? Refusal(Rule::InvalidImageFormat, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                                                      "{} is no image format", formatName(format))
                                            : Refusal(Rule::UnsupportedImageFormat, CL_IMAGE_FORMAT_NOT_SUPPORTED,
                                                      "{} does not offer {} as a {}", devices.front()->name,
                                                      formatName(format), constantName(type));
  const cl_image_format padded{CL_RGBA, format.image_channel_data_type};
  if (format.image_channel_order == CL_RGB && pixelBytes(padded) != 0) {
    refusal.note("CL_RGB only goes with packed types such as CL_UNORM_SHORT_565")
        .help("use {}, and add a fourth channel to the data", formatName(padded))
        .raise();
  }
  refusal.help("choose one of the formats that clGetSupportedImageFormats lists").raise();
}

/// Pixels, rows and slices.
Size3 largestImage(cl_mem_object_type type, const ImageLimits& limits) {
  if (type == CL_MEM_OBJECT_IMAGE3D) return limits.size3d;
  return {type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? limits.bufferPixels : limits.size2d[0], limits.size2d[1],
          isImageArray(type) ? limits.layers : 1};
}

void checkSize(cl_mem_object_type type, const Size3& size, Devices devices) {
  const std::array members = {"image_width", "image_height", isImageArray(type) ? "image_array_size" : "image_depth"};
  for (size_t d = 0; d < 3; ++d) {
    const auto limitOf = [&](const DeviceFacts* device) { return largestImage(type, device->images)[d]; };
    const DeviceFacts* largest = *std::ranges::max_element(devices, {}, limitOf);
    if (size[d] != 0 && size[d] <= limitOf(largest)) continue;
    Refusal(Rule::ImageSize, CL_INVALID_IMAGE_SIZE, "{} is {}, but for a {} on {} it must be from 1 to {}",
            members.at(d), size[d], constantName(type), largest->name, limitOf(largest))
        .help("sizes count pixels; split a larger image into tiles, or use a buffer")
        .raise();
  }
}

Size3 sizeOf(const cl_image_desc& description) {
  const cl_mem_object_type type = description.image_type;
  const size_t depth = type == CL_MEM_OBJECT_IMAGE3D ? description.image_depth : 1;
  return {description.image_width, hasRows(type) ? description.image_height : 1,
          isImageArray(type) ? description.image_array_size : depth};
}

/// For a 2D image that is made of a buffer.
void checkBufferPitch(const ImageFacts& image, Devices devices) {
  size_t pixels = 0;
  for (const DeviceFacts* device : devices) {
    if (device->has("cl_khr_image2d_from_buffer")) pixels = std::max<size_t>(pixels, device->images.pitchAlignment);
  }
  if (pixels == 0) unsupportedFeature("2D images that are made of buffers", "for cl_khr_image2d_from_buffer").raise();
  const size_t unit = pixels * image.pixelBytes;
  if (image.rowPitch % unit == 0) return;
  Refusal(Rule::BadPitch, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the image's rows are {} bytes apart, which is no multiple of {}", image.rowPitch, unit)
      .note("CL_DEVICE_IMAGE_PITCH_ALIGNMENT is {} pixels", pixels)
      .help("pad the rows, and use image_row_pitch {}", roundUp(image.rowPitch, unit))
      .raise();
}

[[noreturn]] void badDescriptor(const std::string& message) {
  Refusal(Rule::BadImageDescriptor, CL_INVALID_IMAGE_DESCRIPTOR, "{}", message)
      .help("fill the cl_image_desc with zeros before setting the members that the image needs")
      .raise();
}

void checkParent(cl_mem_object_type type, const ImageFacts& image, const MemoryFacts* parent) {
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER && !parent)
    badDescriptor("a CL_MEM_OBJECT_IMAGE1D_BUFFER needs a buffer in mem_object");
  if (!parent) return;
  const bool sharesImage = type == CL_MEM_OBJECT_IMAGE2D && parent->type == type;
  if (!sharesImage && (parent->isImage() || (type != CL_MEM_OBJECT_IMAGE1D_BUFFER && type != CL_MEM_OBJECT_IMAGE2D))) {
    badDescriptor(format("a {} cannot be made of a {}", constantName(type), constantName(parent->type)));
  }
  if (sharesImage) {
    if (parent->image.size != image.size) badDescriptor("an image that is made of another must have its size");
    const bool sameLayout = parent->image.pixelBytes == image.pixelBytes &&
                            parent->image.format.image_channel_data_type == image.format.image_channel_data_type;
    if (sameLayout) return;
    Refusal(Rule::ImageFormatMismatch, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "an image of {} cannot be seen as {}",
            formatName(parent->image.format), formatName(image.format))
        .raise();
  }
  if (image.slicePitch <= parent->size) return;
  Refusal(Rule::ImageSize, CL_INVALID_IMAGE_SIZE, "the image needs {} bytes, but its buffer has {}", image.slicePitch,
          parent->size)
      .note("it has {} rows of {} bytes", image.size[1], image.rowPitch)
      .raise();
}

}  // namespace

void checkHasImages(Devices devices) {
  if (std::ranges::all_of(devices, [](const DeviceFacts* device) { return device->images.formats.empty(); })) {
    unsupportedFeature("images", "CL_DEVICE_IMAGE_SUPPORT").raise();
  }
}

void checkImageOn(const MemoryFacts& image, const DeviceFacts& device) {
  const std::array devices = {&device};
  checkHasImages(devices);
  checkSize(image.type, image.image.size, devices);
  checkFormat(image.image.format, image.type, devices);
}

void checkImageType(std::string_view parameter, cl_mem_object_type type, cl_int code) {
  if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    unknownConstant(parameter, type, "a CL_MEM_OBJECT_IMAGE* constant", code).raise();
  }
}

ImageFacts checkImage(const cl_image_format* format, const cl_image_desc* description, bool hasHostPointer,
                      const MemoryFacts* parent, Devices devices) {
  checkHasImages(devices);
  requirePointer("image_format", format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  requirePointer("image_desc", description != nullptr, CL_INVALID_IMAGE_DESCRIPTOR);
  const cl_mem_object_type type = description->image_type;
  checkImageType("image_type", type, CL_INVALID_IMAGE_DESCRIPTOR);
  checkFormat(*format, type, devices);
  if (description->num_mip_levels != 0 || description->num_samples != 0)
    badDescriptor("num_mip_levels and num_samples must be 0");
  if (!hasHostPointer && !parent && (description->image_row_pitch != 0 || description->image_slice_pitch != 0)) {
    badDescriptor("image_row_pitch and image_slice_pitch must be 0 when host_ptr is NULL");
  }
  ImageFacts image{.format = *format, .pixelBytes = pixelBytes(*format), .size = sizeOf(*description)};
  checkSize(type, image.size, devices);
  image.rowPitch = checkPitch("image_row_pitch", description->image_row_pitch, image.size[0] * image.pixelBytes,
                              image.pixelBytes, CL_INVALID_IMAGE_DESCRIPTOR);
  if (parent && parent->isImage()) image.rowPitch = parent->image.rowPitch;
  image.slicePitch =
      checkPitch("image_slice_pitch", hasSlices(type) ? description->image_slice_pitch : 0,
                 saturatingMultiply(image.rowPitch, image.size[1]), image.rowPitch, CL_INVALID_IMAGE_DESCRIPTOR);
  checkParent(type, image, parent);
  if (type == CL_MEM_OBJECT_IMAGE2D && parent && !parent->isImage()) checkBufferPitch(image, devices);
  checkAllocationSize(saturatingMultiply(image.slicePitch, image.size[2]), devices, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return image;
}

void checkOldImageDepth(size_t depth) {
  if (depth > 1) return;
  Refusal(Rule::ImageSize, CL_INVALID_IMAGE_SIZE, "image_depth is {}, but must be at least 2", depth)
      .help("use a 2D image")
      .raise();
}

ImageRegion checkImageRegion(std::string_view parameter, const MemoryFacts& image, std::string_view originName,
                             const size_t* origin, const size_t* region) {
  requirePointer(originName, origin != nullptr);
  Size3 first = {origin[0], origin[1], origin[2]};
  Size3 count = checkRegion(region);
  Size3 size = image.image.size;
  // The API gives the layer of a one-dimensional array in second place.
  const bool layersComeSecond = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (layersComeSecond) std::swap(size[1], size[2]);
  for (size_t d = 0; d < 3; ++d) {
    if (saturatingAdd(first[d], count[d]) <= size[d]) continue;
    Refusal(Rule::RangeOutOfBounds, CL_INVALID_VALUE, "{0}[{1}] + region[{1}] is {2} + {3}, but {4} measures {5}",
            originName, d, first[d], count[d], parameter, join(size, "x"))
        .help("origin and region count pixels, and are 0 and 1 in a dimension that the image lacks")
        .raise();
  }
  if (layersComeSecond) {
    std::swap(first[1], first[2]);
    std::swap(count[1], count[2]);
  }
  const ImageFacts& layout = image.image;
  return {{first[2] * layout.slicePitch + first[1] * layout.rowPitch + first[0] * layout.pixelBytes, layout.rowPitch,
           layout.slicePitch},
          {count[0] * layout.pixelBytes, count[1], count[2]}};
}

Box checkHostImageLayout(const MemoryFacts& image, const Size3& region, size_t rowPitch, size_t slicePitch) {
  if (!hasSlices(image.type) && slicePitch != 0) {
    Refusal(Rule::BadPitch, CL_INVALID_VALUE, "slice_pitch is {}, but must be 0 for a {}", slicePitch,
            constantName(image.type))
        .raise();
  }
  rowPitch = checkPitch("row_pitch", rowPitch, region[0], 1);
  return {0, rowPitch, checkPitch("slice_pitch", slicePitch, saturatingMultiply(rowPitch, region[1]), 1)};
}

void checkSameFormat(const MemoryFacts& source, const MemoryFacts& destination) {
  if (source.image.format == destination.image.format) return;
  Refusal(Rule::ImageFormatMismatch, CL_IMAGE_FORMAT_MISMATCH, "src_image is {}, but dst_image is {}",
          formatName(source.image.format), formatName(destination.image.format))
      .help("a copy does not convert pixels; use a kernel with read_image and write_image")
      .raise();
}

void checkNotOwnBuffer(const MemoryFacts& image, bool isMadeOfBuffer) {
  if (image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER || !isMadeOfBuffer) return;
  Refusal(Rule::CopyOverlap, CL_INVALID_MEM_OBJECT, "the image is made of the buffer that it is copied to or from")
      .help("they already share their bytes, so no copy is needed")
      .raise();
}

void checkSampler(cl_ulong normalized, cl_ulong addressing, cl_ulong filter) {
  if (normalized > CL_TRUE)
    unknownConstant("normalized_coords", static_cast<int64_t>(normalized), "CL_TRUE or CL_FALSE").raise();
  if (addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT) {
    unknownConstant("addressing_mode", static_cast<int64_t>(addressing), "a CL_ADDRESS_* constant").raise();
  }
  if (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR) {
    unknownConstant("filter_mode", static_cast<int64_t>(filter), "CL_FILTER_NEAREST or CL_FILTER_LINEAR").raise();
  }
}

size_t usedBytes(const MemoryFacts& facts) {
  if (!facts.isImage()) return facts.size;
  const ImageFacts& image = facts.image;
  return Box{0, image.rowPitch, image.slicePitch}.end({image.size[0] * image.pixelBytes, image.size[1], image.size[2]});
}

}  // namespace clarify::rules
