#pragma once

#include "devices/vendor/queries.hpp"
#include "observers/capture/launch_memory.hpp"

namespace clarify::explain {

/// Reads the memory of the watched driver, through a queue of its own.
class DriverReader final : public capture::MemoryReader {
 public:
  /// The queue is the application's.
  DriverReader(cl_command_queue queue, const Launch& launch);

  void readObject(Memory& root, Range range, char* to) override;
  void readAllocation(Allocation& allocation, Range range, char* to) override;

 private:
  void readPart(const Memory& memory, Range range, char* to);
  /// Where the bytes of an object that the host may not read are copied first.
  cl_mem staging();

  cl_context context_;
  cl_device_id device_;
  vendor::Owned<cl_command_queue> queue_;
  vendor::Owned<cl_mem> staging_;
  /// The bytes are read through these. Some drivers refuse the handle of a released buffer that still has sub-buffers.
  std::vector<const Memory*> objects_;
};

}  // namespace clarify::explain
