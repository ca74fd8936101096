#pragma once

#include "devices/bridge/session.hpp"

namespace clarify::bridge {

/// A buffer, a sub-buffer or an image in the driver.
class BridgedMemory final : public Replica {
 public:
  /// Gives the object's replica, and makes it at the first call. The session must not be locked at that call.
  static BridgedMemory& of(Memory& memory, Session& session);

  BridgedMemory(Memory& memory, Session& session);

  cl_mem handle() const { return handle_.get(); }
  void upload(Range range) override;
  void download(Range range) override;

 private:
  template <class BufferCall, class ImageCall>
  void transfer(const char* what, BufferCall forBuffer, ImageCall forImage, Range range);

  const Memory& memory_;
  Session& session_;
  Shared<cl_mem> handle_;
};

/// Pixels, rows and slices as OpenCL's calls count them, where the layers of a 1D array are its rows.
Size3 inCallOrder(const MemoryFacts& image, const Size3& counts);

}  // namespace clarify::bridge
