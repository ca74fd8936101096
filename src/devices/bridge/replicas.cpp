#include "devices/bridge/replicas.hpp"

#include "devices/bridge/nvidia_buffers.hpp"
#include "devices/bridge/usm.hpp"
#include "devices/vendor/images.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::bridge {
namespace {

/// An image keeps its kernels' access, since a format may exist for only one direction.
cl_mem_flags imageFlags(const MemoryFacts& facts) {
  return facts.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_READ_WRITE);
}

/// The replica of such a buffer is that very memory, so nothing is ever copied.
bool isOwnSvm(const Memory& memory, const Session& session) {
  return isOf(session, memory.driverSvm()) && !memory.root().facts().isImage();
}

Shared<cl_mem> create(Memory& memory, Session& session) {
  const vendor::OpenCl& cl = session.cl();
  const MemoryFacts& facts = memory.facts();
  cl_mem parent = memory.parent() ? BridgedMemory::of(*memory.parent(), session).handle() : nullptr;
  if (facts.isImage()) {
    const cl_image_desc description =
        vendor::describeImage(facts, parent, parent && hasRows(facts.type) ? facts.image.rowPitch : 0);
    return session.create("clCreateImage", cl.clCreateImage, cl.clReleaseMemObject, session.context(),
                          imageFlags(facts), &facts.image.format, &description, nullptr);
  }
  if (!parent && isOwnSvm(memory, session)) {
    return session.create("clCreateBuffer", cl.clCreateBuffer, cl.clReleaseMemObject, session.context(),
                          CL_MEM_USE_HOST_PTR, facts.size, memory.data());
  }
  if (auto* create = facts.nvidiaFlags != 0 ? session.find<CreateBufferNv>("clCreateBufferNV") : nullptr) {
    return session.create("clCreateBufferNV", create, cl.clReleaseMemObject, session.context(), CL_MEM_READ_WRITE,
                          facts.nvidiaFlags, facts.size, nullptr);
  }
  if (!parent) {
    return session.create("clCreateBuffer", cl.clCreateBuffer, cl.clReleaseMemObject, session.context(),
                          CL_MEM_READ_WRITE, facts.size, nullptr);
  }
  const cl_buffer_region region{facts.rootOffset, facts.size};
  return session.create("clCreateSubBuffer", cl.clCreateSubBuffer, cl.clReleaseMemObject, parent, CL_MEM_READ_WRITE,
                        CL_BUFFER_CREATE_TYPE_REGION, &region);
}

}  // namespace

Size3 inCallOrder(const MemoryFacts& image, const Size3& counts) {
  return image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? Size3{counts[0], counts[2], counts[1]} : counts;
}

BridgedMemory& BridgedMemory::of(Memory& memory, Session& session) {
  Residency& residency = *memory.residency();
  Replica* known = residency.find(&session);
  return static_cast<BridgedMemory&>(known ? *known
                                           : residency.add(&session, std::make_unique<BridgedMemory>(memory, session)));
}

BridgedMemory::BridgedMemory(Memory& memory, Session& session)
    : memory_(memory), session_(session), handle_(create(memory, session)) {}

template <class BufferCall, class ImageCall>
void BridgedMemory::transfer(const char* what, BufferCall forBuffer, ImageCall forImage, Range range) {
  if (isOwnSvm(memory_, session_)) return;
  const std::shared_ptr<void> loan = memory_.driverSvm() ? memory_.driverSvm()->inDriver->lendToHost() : nullptr;
  const TimedSpan span(timekeeperOf(*memory_.context()), &Timekeeper::workBegan, HostWork::Transfer, what, "",
                       range.size());
  const auto held = session_.lock();
  const MemoryFacts& facts = memory_.facts();
  cl_command_queue queue = session_.transferQueue();
  if (!facts.isImage()) {
    session_.check(what, forBuffer(queue, handle(), CL_TRUE, range.begin, range.size(), memory_.data() + range.begin, 0,
                                   nullptr, nullptr));
  } else {
    // Drivers differ on which pitch separates the layers of a 1D array.
    const size_t slicePitch = hasSlices(facts.type) ? facts.image.slicePitch : 0;
    const size_t rowPitch = facts.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slicePitch : facts.image.rowPitch;
    session_.check(what, forImage(queue, handle(), CL_TRUE, Size3{}.data(), inCallOrder(facts, facts.image.size).data(),
                                  rowPitch, slicePitch, memory_.data(), 0, nullptr, nullptr));
  }
  // A blocking write may return as soon as the driver has a copy, and other queues must see the bytes.
  session_.check(what, session_.cl().clFinish(queue));
}

void BridgedMemory::upload(Range range) {
  transfer("copying data to the device", session_.cl().clEnqueueWriteBuffer, session_.cl().clEnqueueWriteImage, range);
}

void BridgedMemory::download(Range range) {
  transfer("copying data from the device", session_.cl().clEnqueueReadBuffer, session_.cl().clEnqueueReadImage, range);
}

}  // namespace clarify::bridge
