#pragma once

#include "devices/bridge/driver_kernel.hpp"
#include "protocol/guard_abi.hpp"

namespace clarify::bridge {

/// Such as 90 for 9.0, if the device can run guarded code. Otherwise zero.
uint32_t computeCapabilityForGuards(const Session& session);

/// Guarded code that NVIDIA's driver has loaded, with the records of its faults.
class GuardedKernel {
 public:
  /// Throws a Refusal if the driver does not take the code.
  GuardedKernel(Session& session, const KernelInfo& kernel, CodeReply code);

  /// Why the code cannot check this launch, in words that follow "since". Empty if it can.
  std::string_view obstacleTo(const Launch& launch) const;
  /// A number for one launch.
  uint64_t nextSerial() { return ++lastSerial_; }
  Enqueue prepare(const Launch& launch, uint64_t serial);
  /// For a launch that is complete. Unless some launch has had a fault, this does not call the driver.
  Reports takeFindings(const Launch& launch, uint64_t serial);

 private:
  std::vector<FaultRecord> readRecords();
  void clearRecord(size_t index);

  Session& session_;
  CheckTables tables_;
  DriverKernel kernel_;
  Shared<cl_mem> records_;
  /// It lies in the host's memory, where the GPU writes it directly. A transfer would take longer than many kernels.
  Shared<cl_mem> flagBuffer_;
  std::shared_ptr<std::atomic<uint64_t>> flag_;
  std::atomic<uint64_t> lastSerial_ = 0;
};

}  // namespace clarify::bridge
