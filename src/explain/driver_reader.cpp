#include "explain/driver_reader.hpp"

#include "devices/vendor/health.hpp"
#include "explain/stand_ins.hpp"
#include "observers/capture/capture_file.hpp"
#include "observers/capture/image_boxes.hpp"
#include "report/names.hpp"

namespace clarify::explain {

using vendor::ask;

DriverReader::DriverReader(cl_command_queue queue, const Launch& launch)
    : context_(ask<cl_context>(real().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
      device_(ask<cl_device_id>(real().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)),
      queue_(nullptr, real().clReleaseCommandQueue),
      staging_(nullptr, real().clReleaseMemObject) {
  cl_int code = CL_SUCCESS;
  queue_.reset(real().clCreateCommandQueue(context_, device_, 0, &code));
  vendor::checkCall("clCreateCommandQueue", code);
  for (const Argument& argument : launch.arguments) {
    const Memory* memory = argument.memory.get();
    // The padding of an image that is made of a buffer can be read only through that buffer.
    while (memory && memory->facts().isImage() && !memory->root().facts().isImage()) memory = memory->parent().get();
    if (memory) objects_.push_back(memory);
  }
}

cl_mem DriverReader::staging() {
  cl_int code = CL_SUCCESS;
  if (!staging_) staging_.reset(real().clCreateBuffer(context_, 0, capture::kPieceBytes, nullptr, &code));
  vendor::checkCall("clCreateBuffer", code);
  return staging_.get();
}

void DriverReader::readObject(Memory& root, Range range, char* to) {
  for (size_t at = range.begin; at < range.end;) {
    const auto holds = [&](const Memory* object) {
      return &object->root() == &root && at - object->facts().rootOffset < object->facts().size;
    };
    const auto found = std::ranges::find_if(objects_, holds);
    const Memory& object = found == objects_.end() ? root : **found;
    const size_t start = object.facts().rootOffset;
    const size_t end = std::min(range.end, start + object.facts().size);
    readPart(object, {at - start, end - start}, to + (at - range.begin));
    at = end;
  }
}

void DriverReader::readPart(const Memory& memory, Range range, char* to) {
  const vendor::OpenCl& cl = real();
  const MemoryFacts& facts = memory.facts();
  auto* object = realHandleOf<cl_mem>(memory);
  const bool isStaged = (facts.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0;
  if (facts.isImage()) {
    for (const capture::ImageBox& box : capture::boxesOf(facts.image, range)) {
      const Size3 origin = box.originInCall(facts.type);
      vendor::checkCall("reading an image",
                        isStaged
                            ? cl.clEnqueueCopyImageToBuffer(queue_.get(), object, staging(), origin.data(),
                                                            box.region.data(), box.offset, 0, nullptr, nullptr)
                            : cl.clEnqueueReadImage(queue_.get(), object, CL_TRUE, origin.data(), box.region.data(), 0,
                                                    0, to + box.offset, 0, nullptr, nullptr));
    }
    if (!isStaged) return;
  } else if (isStaged) {
    vendor::checkCall("clEnqueueCopyBuffer", cl.clEnqueueCopyBuffer(queue_.get(), object, staging(), range.begin, 0,
                                                                    range.size(), 0, nullptr, nullptr));
  }
  vendor::checkCall("clEnqueueReadBuffer",
                    cl.clEnqueueReadBuffer(queue_.get(), isStaged ? staging() : object, CL_TRUE,
                                           isStaged ? 0 : range.begin, range.size(), to, 0, nullptr, nullptr));
}

void DriverReader::readAllocation(Allocation& allocation, Range range, char* to) {
  auto copy = real().clEnqueueSVMMemcpy;
  if (allocation.facts.isUsm()) {
    auto* platform = ask<cl_platform_id>(real().clGetDeviceInfo, device_, CL_DEVICE_PLATFORM);
    copy = reinterpret_cast<decltype(copy)>(
        real().clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueMemcpyINTEL"));
  }
  vendor::checkCall(
      format("reading {}", nameOf(allocation.facts.kind)),
      copy ? copy(queue_.get(), CL_TRUE, to, allocation.data + range.begin, range.size(), 0, nullptr, nullptr)
           : CL_INVALID_OPERATION);
}

}  // namespace clarify::explain
