#include "api/recording.hpp"
#include "rules/images.hpp"
#include "runtime/pixels.hpp"

namespace clarify::api {
namespace {

using rules::HostAccess;

/// The pixels that a command names in one of its images.
struct Pixels {
  Location location;
  Size3 region;

  const MemoryFacts& facts() const { return location.owner->facts(); }
};

Pixels pixelsOf(const Submission& submission, cl_mem handle, const char* parameter, const char* originName,
                const size_t* origin, const size_t* region) {
  const auto image = submission.image(handle, parameter);
  const rules::ImageRegion pixels = rules::checkImageRegion(parameter, image->facts(), originName, origin, region);
  return {{image, pixels.box}, pixels.region};
}

/// The same pixels, tightly packed in a buffer.
Location packedIn(const Submission& submission, cl_mem handle, const char* parameter, size_t offset,
                  const Pixels& pixels) {
  const auto buffer = submission.buffer(handle, parameter);
  rules::checkNotOwnBuffer(pixels.facts(), pixels.location.owner->parent() == buffer);
  const Box box{offset, pixels.region[0], pixels.region[0] * pixels.region[1]};
  rules::checkRange(parameter, buffer->facts().size, offset, box.slicePitch * pixels.region[2]);
  return {buffer, box};
}

template <HostAccess kAccess>
Enqueue enqueueTransfer(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                        const size_t* region, size_t rowPitch, size_t slicePitch, const void* pointer,
                        CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const Pixels pixels = pixelsOf(submission, image, "image", "origin", origin, region);
  const Box host = rules::checkHostImageLayout(pixels.facts(), pixels.region, rowPitch, slicePitch);
  return submission.command(kAccess == HostAccess::Read ? CL_COMMAND_READ_IMAGE : CL_COMMAND_WRITE_IMAGE,
                            hostTransfer(kAccess, "image", pixels.location, {pointer, host}, pixels.region), blocking);
}

Enqueue enqueueCopy(cl_command_queue queue, cl_mem source, cl_mem destination, const size_t* sourceOrigin,
                    const size_t* destinationOrigin, const size_t* region, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkSameFormat(submission.image(source, "src_image")->facts(),
                         submission.image(destination, "dst_image")->facts());
  Pixels from = pixelsOf(submission, source, "src_image", "src_origin", sourceOrigin, region);
  Pixels to = pixelsOf(submission, destination, "dst_image", "dst_origin", destinationOrigin, region);
  // Rows of one side may be layers of the other, so both are walked as the caller counts them.
  for (Pixels* side : {&from, &to}) {
    if (side->facts().type == CL_MEM_OBJECT_IMAGE1D_ARRAY) side->location.box.rowPitch = side->location.box.slicePitch;
  }
  return submission.command(CL_COMMAND_COPY_IMAGE,
                            copyBetweenObjects(to.location, from.location, {from.region[0], region[1], region[2]}));
}

Enqueue enqueueCopyToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                            const size_t* region, size_t offset, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const Pixels pixels = pixelsOf(submission, image, "src_image", "src_origin", origin, region);
  return submission.command(
      CL_COMMAND_COPY_IMAGE_TO_BUFFER,
      Copy{packedIn(submission, buffer, "dst_buffer", offset, pixels), pixels.location, pixels.region});
}

Enqueue enqueueCopyFromBuffer(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                              const size_t* region, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const Pixels pixels = pixelsOf(submission, image, "dst_image", "dst_origin", origin, region);
  return submission.command(
      CL_COMMAND_COPY_BUFFER_TO_IMAGE,
      Copy{pixels.location, packedIn(submission, buffer, "src_buffer", offset, pixels), pixels.region});
}

Enqueue enqueueFill(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
                    const size_t* region, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const Pixels pixels = pixelsOf(submission, image, "image", "origin", origin, region);
  rules::requirePointer("fill_color", colour != nullptr);
  const cl_image_format& format = pixels.facts().image.format;
  const size_t colourBytes = format.image_channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
  return submission.command(CL_COMMAND_FILL_IMAGE, Fill{pixels.location,
                                                        pixels.region,
                                                        encodePixel(format, colour),
                                                        {static_cast<const char*>(colour), colourBytes}});
}

struct EnqueueImageMap : EnqueueMap {
  struct Pitch {
    size_t bytes;
    size_t* destination;
  };

  void* operator()() {
    for (const auto& [bytes, destination] : {row, slice}) {
      if (destination) *destination = bytes;
    }
    return EnqueueMap::operator()();
  }

  Pitch row;
  Pitch slice;
};

EnqueueImageMap enqueueMap(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                           const size_t* origin, const size_t* region, size_t* rowPitch, size_t* slicePitch,
                           CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const Pixels pixels = pixelsOf(submission, image, "image", "origin", origin, region);
  const bool isSliced = hasSlices(pixels.facts().type);
  rules::requirePointer("image_row_pitch", rowPitch != nullptr);
  if (isSliced) rules::requirePointer("image_slice_pitch", slicePitch != nullptr);
  rules::checkMapAccess("image", pixels.facts(), flags);
  const Box& box = pixels.location.box;
  return {submission.mapCommand(CL_COMMAND_MAP_IMAGE, pixels.location, pixels.region, flags, blocking),
          {box.rowPitch, rowPitch},
          {isSliced ? box.slicePitch : 0, slicePitch}};
}

}  // namespace

void addImageCommands(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clEnqueueReadImage, enqueueTransfer<HostAccess::Read>);
  CLARIFY_ENTRY(clEnqueueWriteImage, enqueueTransfer<HostAccess::Write>);
  CLARIFY_ENTRY(clEnqueueCopyImage, enqueueCopy);
  CLARIFY_ENTRY(clEnqueueCopyImageToBuffer, enqueueCopyToBuffer);
  CLARIFY_ENTRY(clEnqueueCopyBufferToImage, enqueueCopyFromBuffer);
  CLARIFY_ENTRY(clEnqueueFillImage, enqueueFill);
  CLARIFY_ENTRY(clEnqueueMapImage, enqueueMap);
  CLARIFY_EXTENSION_ENTRY(clCommandCopyImageKHR, kRecorded<enqueueCopy>);
  CLARIFY_EXTENSION_ENTRY(clCommandCopyImageToBufferKHR, kRecorded<enqueueCopyToBuffer>);
  CLARIFY_EXTENSION_ENTRY(clCommandCopyBufferToImageKHR, kRecorded<enqueueCopyFromBuffer>);
  CLARIFY_EXTENSION_ENTRY(clCommandFillImageKHR, kRecorded<enqueueFill>);
}

}  // namespace clarify::api
