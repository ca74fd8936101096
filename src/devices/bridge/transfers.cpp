#include "devices/bridge/transfers.hpp"

#include <utility>

#include "devices/bridge/replicas.hpp"

namespace clarify::bridge {
namespace {

#define CLARIFY_EVENTS where.waitCount, where.waitList, where.event

/// One side of a transfer, in the terms of the object that owns its bytes. So an image that is made of a buffer is
/// bytes of that buffer.
struct Side {
  enum class Kind : uint8_t { Host, Buffer, Image };

  Side(const Location& location, const Size3& bytes, Session& session) : box(location.box), region(bytes) {
    if (!location.owner) {
      host = location.start + std::exchange(box.offset, 0);
      return;
    }
    Memory& root = location.owner->root();
    kind = root.facts().isImage() ? Kind::Image : Kind::Buffer;
    memory = BridgedMemory::of(kind == Kind::Image ? *location.owner : root, session).handle();
    box = location.owner->inRoot(box);
    origin = {box.offset, 0, 0};
    if (kind == Kind::Buffer) return;
    const ImageFacts& image = root.facts().image;
    const size_t inSlice = box.offset % image.slicePitch;
    origin = {inSlice % image.rowPitch / image.pixelBytes, inSlice / image.rowPitch, box.offset / image.slicePitch};
    region[0] /= image.pixelBytes;
  }

  bool isPacked(const Size3& bytes) const {
    return (bytes[1] == 1 || box.rowPitch == bytes[0]) && (bytes[2] == 1 || box.slicePitch == bytes[0] * bytes[1]);
  }
  /// Drivers check pitches that a single row or slice does not need.
  size_t rowPitch() const { return region[1] * region[2] == 1 ? 0 : box.rowPitch; }
  size_t slicePitch() const { return region[2] == 1 ? 0 : box.slicePitch; }

  Kind kind = Kind::Host;
  std::byte* host = nullptr;
  cl_mem memory = nullptr;
  Box box;
  Size3 origin{};
  Size3 region;
};

/// Drivers disagree on the pitches and regions of 1D image arrays, so the host makes transfers of those.
bool isLeftToHost(const Location& location) {
  return location.owner && location.owner->facts().type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

template <class Line, class Rect, class Pixels>
Enqueue withHost(const Side& object, const Side& host, const Size3& bytes, Line line, Rect rect, Pixels pixels) {
  return [=](const EnqueueParameters& where) {
    if (object.kind == Side::Kind::Image) {
      return pixels(where.queue, object.memory, CL_FALSE, object.origin.data(), object.region.data(), host.rowPitch(),
                    host.slicePitch(), host.host, CLARIFY_EVENTS);
    }
    if (object.isPacked(bytes) && host.isPacked(bytes))
      return line(where.queue, object.memory, CL_FALSE, object.box.offset, volumeOf(bytes), host.host, CLARIFY_EVENTS);
    return rect(where.queue, object.memory, CL_FALSE, object.origin.data(), host.origin.data(), bytes.data(),
                object.rowPitch(), object.slicePitch(), host.rowPitch(), host.slicePitch(), host.host, CLARIFY_EVENTS);
  };
}

Enqueue betweenBuffers(const Side& to, const Side& from, const Size3& bytes, const vendor::OpenCl& cl) {
  const bool isLine = to.isPacked(bytes) && from.isPacked(bytes);
  // Two sub-buffers of one buffer may have unlike pitches, which a copy within that buffer may not.
  if (!isLine && to.memory == from.memory && (to.rowPitch() != from.rowPitch() || to.slicePitch() != from.slicePitch()))
    return {};
  return [=, &cl](const EnqueueParameters& where) {
    if (isLine)
      return cl.clEnqueueCopyBuffer(where.queue, from.memory, to.memory, from.box.offset, to.box.offset,
                                    volumeOf(bytes), CLARIFY_EVENTS);
    return cl.clEnqueueCopyBufferRect(where.queue, from.memory, to.memory, from.origin.data(), to.origin.data(),
                                      bytes.data(), from.rowPitch(), from.slicePitch(), to.rowPitch(), to.slicePitch(),
                                      CLARIFY_EVENTS);
  };
}

Enqueue withImage(const Side& to, const Side& from, const Size3& bytes, const vendor::OpenCl& cl) {
  if (to.kind != from.kind && !(to.kind == Side::Kind::Buffer ? to : from).isPacked(bytes)) return {};
  return [=, &cl](const EnqueueParameters& where) {
    if (to.kind == Side::Kind::Buffer)
      return cl.clEnqueueCopyImageToBuffer(where.queue, from.memory, to.memory, from.origin.data(), from.region.data(),
                                           to.box.offset, CLARIFY_EVENTS);
    if (from.kind == Side::Kind::Buffer)
      return cl.clEnqueueCopyBufferToImage(where.queue, from.memory, to.memory, from.box.offset, to.origin.data(),
                                           to.region.data(), CLARIFY_EVENTS);
    return cl.clEnqueueCopyImage(where.queue, from.memory, to.memory, from.origin.data(), to.origin.data(),
                                 to.region.data(), CLARIFY_EVENTS);
  };
}

}  // namespace

Enqueue prepareCopy(const Copy& copy, Session& session) {
  if (volumeOf(copy.region) == 0 || isLeftToHost(copy.to) || isLeftToHost(copy.from)) return {};
  const vendor::OpenCl& cl = session.cl();
  const Side to(copy.to, copy.region, session);
  const Side from(copy.from, copy.region, session);
  if (to.kind == Side::Kind::Host)
    return withHost(from, to, copy.region, cl.clEnqueueReadBuffer, cl.clEnqueueReadBufferRect, cl.clEnqueueReadImage);
  if (from.kind == Side::Kind::Host)
    return withHost(to, from, copy.region, cl.clEnqueueWriteBuffer, cl.clEnqueueWriteBufferRect,
                    cl.clEnqueueWriteImage);
  const bool hasImage = to.kind == Side::Kind::Image || from.kind == Side::Kind::Image;
  return hasImage ? withImage(to, from, copy.region, cl) : betweenBuffers(to, from, copy.region, cl);
}

Enqueue prepareFill(const Fill& fill, Session& session) {
  if (volumeOf(fill.region) == 0 || isLeftToHost(fill.to)) return {};
  const Side to(fill.to, fill.region, session);
  if (to.kind == Side::Kind::Buffer && !to.isPacked(fill.region)) return {};
  return [to, &fill, &cl = session.cl()](const EnqueueParameters& where) {
    if (to.kind == Side::Kind::Buffer)
      return cl.clEnqueueFillBuffer(where.queue, to.memory, fill.pattern.data(), fill.pattern.size(), to.box.offset,
                                    volumeOf(fill.region), CLARIFY_EVENTS);
    cl_uint4 colour{};
    fill.colour.copy(reinterpret_cast<char*>(&colour), sizeof colour);
    return cl.clEnqueueFillImage(where.queue, to.memory, &colour, to.origin.data(), to.region.data(), CLARIFY_EVENTS);
  };
}

}  // namespace clarify::bridge
