#include "api/info.hpp"
#include "rules/buffers.hpp"
#include "rules/image_formats.hpp"
#include "rules/images.hpp"
#include "runtime/memory.hpp"

namespace clarify::api {
namespace {

CreateMemory createImageWithProperties(cl_context handle, const cl_mem_properties* list, cl_mem_flags flags,
                                       const cl_image_format* format, const cl_image_desc* description,
                                       void* hostPointer) {
  const auto context = resolve<Context>(handle, "context");
  const rules::Properties properties = rules::readProperties(list, {}, CL_INVALID_PROPERTY);
  std::shared_ptr<Memory> parent;
  if (description && description->mem_object) {
    parent = resolve<Memory>(description->mem_object, "image_desc->mem_object", CL_INVALID_IMAGE_DESCRIPTOR);
    requireSameContext(*parent, "image_desc->mem_object", *context, "context");
  }
  rules::checkMemoryFlags(flags);
  const cl_mem_flags allFlags = parent ? rules::inheritFlags(flags, parent->facts()) : flags;
  rules::checkHostPointer(flags, hostPointer);
  const ImageFacts image = rules::checkImage(format, description, hostPointer != nullptr,
                                             parent ? &parent->facts() : nullptr, context->deviceFacts());
  const MemoryFacts facts{
      .type = description->image_type, .flags = allFlags, .size = image.slicePitch * image.size[2], .image = image};
  return {
      context,
      {.facts = facts, .hostPointer = hostPointer, .parent = parent, .properties = copyOfProperties(list, properties)}};
}

CreateMemory createImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                         const cl_image_desc* description, void* hostPointer) {
  return createImageWithProperties(context, nullptr, flags, format, description, hostPointer);
}

/// The calls of OpenCL 1.0 have no descriptor to blame, so they blame the size.
CreateMemory createOldImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                            const cl_image_desc& description, void* hostPointer) {
  try {
    return createImage(context, flags, format, &description, hostPointer);
  } catch (const Refusal& refusal) {
    if (refusal.report().code != CL_INVALID_IMAGE_DESCRIPTOR) throw;
    Refusal(refusal.report(), CL_INVALID_IMAGE_SIZE).raise();
  }
}

CreateMemory createImage2d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                           size_t height, size_t rowPitch, void* hostPointer) {
  return createOldImage(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, rowPitch}, hostPointer);
}

CreateMemory createImage3d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                           size_t height, size_t depth, size_t rowPitch, size_t slicePitch, void* hostPointer) {
  resolve<Context>(context, "context");
  rules::checkOldImageDepth(depth);
  return createOldImage(context, flags, format, {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, rowPitch, slicePitch},
                        hostPointer);
}

/// Those that any of the devices has.
std::vector<cl_image_format> formatsIn(const Context& context, cl_mem_flags flags, cl_mem_object_type type) {
  std::vector<cl_image_format> formats;
  for (const std::shared_ptr<Device>& device : context.devices()) {
    const auto own = device->ownImageFormats(flags, type);
    for (const cl_image_format& format : own ? *own : supportedFormats(std::array{&device->facts()}, type)) {
      if (std::ranges::none_of(formats, [&](const cl_image_format& known) { return known == format; }))
        formats.push_back(format);
    }
  }
  return formats;
}

auto getSupportedFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                         cl_image_format* formats, cl_uint* count) {
  const auto context = resolve<Context>(handle, "context");
  rules::checkMemoryFlags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
  rules::checkImageType("image_type", type, CL_INVALID_VALUE);
  if (formats) rules::checkCapacity("num_entries", capacity, 1);
  return [=] {
    const std::vector<cl_image_format> supported = formatsIn(*context, flags, type);
    if (formats) std::copy_n(supported.begin(), std::min<size_t>(capacity, supported.size()), formats);
    if (count) *count = supported.size();
  };
}

std::optional<Info> imageInfo(const Memory& memory, cl_uint query) {
  rules::checkIsImage("image", memory.facts());
  const cl_mem_object_type type = memory.facts().type;
  const ImageFacts& image = memory.facts().image;
  switch (query) {
    case CL_IMAGE_FORMAT: return Info::of<cl_image_format>(image.format);
    case CL_IMAGE_ELEMENT_SIZE: return Info::of<size_t>(image.pixelBytes);
    case CL_IMAGE_ROW_PITCH: return Info::of<size_t>(image.rowPitch);
    case CL_IMAGE_SLICE_PITCH: return Info::of<size_t>(hasSlices(type) ? image.slicePitch : 0);
    case CL_IMAGE_WIDTH: return Info::of<size_t>(image.size[0]);
    case CL_IMAGE_HEIGHT: return Info::of<size_t>(hasRows(type) ? image.size[1] : 0);
    case CL_IMAGE_DEPTH: return Info::of<size_t>(type == CL_MEM_OBJECT_IMAGE3D ? image.size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE: return Info::of<size_t>(isImageArray(type) ? image.size[2] : 0);
    case CL_IMAGE_BUFFER: return Info::handle(memory.parent().get());
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return Info::of<cl_uint>(0);
    default: return std::nullopt;
  }
}

}  // namespace

void addImageCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateImage, createImage);
  CLARIFY_ENTRY(clCreateImageWithProperties, createImageWithProperties);
  CLARIFY_ENTRY(clCreateImage2D, createImage2d);
  CLARIFY_ENTRY(clCreateImage3D, createImage3d);
  CLARIFY_ENTRY(clGetSupportedImageFormats, getSupportedFormats);
  CLARIFY_ENTRY(clGetImageInfo, getInfo<Memory, "image", imageInfo>);
}

}  // namespace clarify::api
