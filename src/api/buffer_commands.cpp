#include "api/recording.hpp"

namespace clarify::api {
namespace {

using rules::HostAccess;

Location locationIn(std::shared_ptr<Memory> buffer, std::string_view parameter, size_t offset, size_t size) {
  rules::checkRange(parameter, buffer->facts().size, offset, size);
  return {std::move(buffer), lineAt(offset)};
}

Location locationIn(std::shared_ptr<Memory> buffer, std::string_view parameter, const Box& box, const Size3& region) {
  rules::checkBoxInside(parameter, buffer->facts().size, box, region);
  return {std::move(buffer), box};
}

template <HostAccess kAccess>
Enqueue enqueueTransfer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                        const void* pointer, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  return submission.command(
      kAccess == HostAccess::Read ? CL_COMMAND_READ_BUFFER : CL_COMMAND_WRITE_BUFFER,
      hostTransfer(kAccess, "buffer", locationIn(submission.buffer(buffer, "buffer"), "buffer", offset, size),
                   {pointer, lineAt(0)}, lineOf(size)),
      blocking);
}

template <HostAccess kAccess>
Enqueue enqueueRectTransfer(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* bufferOrigin,
                            const size_t* hostOrigin, const size_t* extent, size_t bufferRowPitch,
                            size_t bufferSlicePitch, size_t hostRowPitch, size_t hostSlicePitch, const void* pointer,
                            CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const auto buffer = submission.buffer(handle, "buffer");
  const Size3 region = rules::checkRegion(extent);
  const Box bufferBox = rules::checkBox("buffer", bufferOrigin, region, bufferRowPitch, bufferSlicePitch);
  const Box hostBox = rules::checkBox("host", hostOrigin, region, hostRowPitch, hostSlicePitch);
  return submission.command(
      kAccess == HostAccess::Read ? CL_COMMAND_READ_BUFFER_RECT : CL_COMMAND_WRITE_BUFFER_RECT,
      hostTransfer(kAccess, "buffer", locationIn(buffer, "buffer", bufferBox, region), {pointer, hostBox}, region),
      blocking);
}

Enqueue enqueueCopy(cl_command_queue queue, cl_mem source, cl_mem destination, size_t sourceOffset,
                    size_t destinationOffset, size_t size, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  Location from = locationIn(submission.buffer(source, "src_buffer"), "src_buffer", sourceOffset, size);
  Location to = locationIn(submission.buffer(destination, "dst_buffer"), "dst_buffer", destinationOffset, size);
  return submission.command(CL_COMMAND_COPY_BUFFER, copyBetweenObjects(std::move(to), std::move(from), lineOf(size)));
}

Enqueue enqueueCopyRect(cl_command_queue queue, cl_mem source, cl_mem destination, const size_t* sourceOrigin,
                        const size_t* destinationOrigin, const size_t* extent, size_t sourceRowPitch,
                        size_t sourceSlicePitch, size_t destinationRowPitch, size_t destinationSlicePitch,
                        CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const auto sourceBuffer = submission.buffer(source, "src_buffer");
  const auto destinationBuffer = submission.buffer(destination, "dst_buffer");
  const Size3 region = rules::checkRegion(extent);
  Location from = locationIn(sourceBuffer, "src_buffer",
                             rules::checkBox("src", sourceOrigin, region, sourceRowPitch, sourceSlicePitch), region);
  Location to =
      locationIn(destinationBuffer, "dst_buffer",
                 rules::checkBox("dst", destinationOrigin, region, destinationRowPitch, destinationSlicePitch), region);
  if (source == destination) rules::checkSamePitches(from.box, to.box);
  return submission.command(CL_COMMAND_COPY_BUFFER_RECT, copyBetweenObjects(std::move(to), std::move(from), region));
}

Enqueue enqueueFill(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t patternSize, size_t offset,
                    size_t size, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  Location to = locationIn(submission.buffer(buffer, "buffer"), "buffer", offset, size);
  rules::checkFillPattern(pattern, patternSize, offset, size);
  return submission.command(CL_COMMAND_FILL_BUFFER,
                            Fill{std::move(to), lineOf(size), {static_cast<const char*>(pattern), patternSize}});
}

EnqueueMap enqueueMap(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                      size_t size, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const Location location = locationIn(submission.buffer(buffer, "buffer"), "buffer", offset, size);
  rules::checkNotZero("size", size);
  rules::checkMapAccess("buffer", location.owner->facts(), flags);
  return submission.mapCommand(CL_COMMAND_MAP_BUFFER, location, lineOf(size), flags, blocking);
}

}  // namespace

void addBufferCommands(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clEnqueueReadBuffer, enqueueTransfer<HostAccess::Read>);
  CLARIFY_ENTRY(clEnqueueWriteBuffer, enqueueTransfer<HostAccess::Write>);
  CLARIFY_ENTRY(clEnqueueReadBufferRect, enqueueRectTransfer<HostAccess::Read>);
  CLARIFY_ENTRY(clEnqueueWriteBufferRect, enqueueRectTransfer<HostAccess::Write>);
  CLARIFY_ENTRY(clEnqueueCopyBuffer, enqueueCopy);
  CLARIFY_ENTRY(clEnqueueCopyBufferRect, enqueueCopyRect);
  CLARIFY_ENTRY(clEnqueueFillBuffer, enqueueFill);
  CLARIFY_ENTRY(clEnqueueMapBuffer, enqueueMap);
  CLARIFY_EXTENSION_ENTRY(clCommandCopyBufferKHR, kRecorded<enqueueCopy>);
  CLARIFY_EXTENSION_ENTRY(clCommandCopyBufferRectKHR, kRecorded<enqueueCopyRect>);
  CLARIFY_EXTENSION_ENTRY(clCommandFillBufferKHR, kRecorded<enqueueFill>);
}

}  // namespace clarify::api
