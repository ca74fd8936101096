#include "rules/images.hpp"

#include "report/names.hpp"
#include "rules/buffers.hpp"
#include "rules/image_formats.hpp"
#include "rules/transfers.hpp"
#include "support/arithmetic.hpp"

namespace clarify::rules {
namespace {

void checkFormat(const cl_image_format& format, cl_mem_object_type type, Devices devices) {
  const std::vector<cl_image_format> offered = supportedFormats(devices, type);
  if (std::ranges::any_of(offered, [&](const cl_image_format& other) { return other == format; })) return;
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

struct Extent {
  std::string_view member;
  size_t value;
  size_t ImageLimits::* limit;
};

Size3 checkSize(const cl_image_desc& description, Devices devices) {
  const cl_mem_object_type type = description.image_type;
  auto limit = type == CL_MEM_OBJECT_IMAGE3D ? &ImageLimits::size3d : &ImageLimits::size2d;
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) limit = &ImageLimits::bufferPixels;
  std::array extents = {Extent{"image_width", description.image_width, limit},
                        Extent{"image_height", hasRows(type) ? description.image_height : 1, limit},
                        Extent{"image_depth", type == CL_MEM_OBJECT_IMAGE3D ? description.image_depth : 1, limit}};
  if (isImageArray(type)) extents[2] = {"image_array_size", description.image_array_size, &ImageLimits::layers};
  for (const Extent& extent : extents) {
    size_t largest = 0;
    for (const DeviceFacts* device : devices) largest = std::max(largest, device->images.*extent.limit);
    if (extent.value != 0 && extent.value <= largest) continue;
    Refusal(Rule::ImageSize, CL_INVALID_IMAGE_SIZE, "{} is {}, but for a {} it must be from 1 to {}", extent.member,
            extent.value, constantName(type), largest)
        .help("sizes count pixels; split a larger image into tiles, or use a buffer")
        .raise();
  }
  return {extents[0].value, extents[1].value, extents[2].value};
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

void checkImageType(std::string_view parameter, cl_mem_object_type type, cl_int code) {
  if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    unknownConstant(parameter, type, "a CL_MEM_OBJECT_IMAGE* constant", code).raise();
  }
}

ImageFacts checkImage(const cl_image_format* format, const cl_image_desc* description, bool hasHostPointer,
                      const MemoryFacts* parent, Devices devices) {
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
  ImageFacts image{.format = *format, .pixelBytes = pixelBytes(*format), .size = checkSize(*description, devices)};
  image.rowPitch = checkPitch("image_row_pitch", description->image_row_pitch, image.size[0] * image.pixelBytes,
                              image.pixelBytes, CL_INVALID_IMAGE_DESCRIPTOR);
  if (parent && parent->isImage()) image.rowPitch = parent->image.rowPitch;
  image.slicePitch =
      checkPitch("image_slice_pitch", hasSlices(type) ? description->image_slice_pitch : 0,
                 saturatingMultiply(image.rowPitch, image.size[1]), image.rowPitch, CL_INVALID_IMAGE_DESCRIPTOR);
  checkParent(type, image, parent);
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

}  // namespace clarify::rules
