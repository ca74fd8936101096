#pragma once

#include "observers/checker/command_trace.hpp"

namespace clarify::checker {

/// Finds host memory that the application changes while a non-blocking transfer may still use it. It keeps a hash of
/// that memory, and compares it when the transfer is seen to be complete.
class HostMemoryWatch {
 public:
  void watch(TracePointer transfer, const MemoryAccess& hostSide);
  /// For bytes that a command has written, since a change there no longer points at the application.
  void forgetOverlapping(const ShadowAccess& written);
  void forget(const CommandTrace& transfer);
  /// Checks and then forgets the transfers that the application has now seen complete.
  Reports checkSeen();

 private:
  struct PendingTransfer {
    TracePointer transfer;
    Ranges addresses;
    bool isTarget;
    std::string digest;
  };

  std::vector<PendingTransfer> pending_;
};

}  // namespace clarify::checker
