#pragma once

#include "checker/command_trace.hpp"

namespace clarify::checker {

/// Finds host memory that changes while it belongs to a non-blocking transfer.
class HostMemoryWatch {
 public:
  void watch(TracePointer transfer, const Touch& host);
  /// A command may change these bytes, so a change no longer points at the host.
  void excuse(const Touch& written);
  void excuse(const CommandTrace& transfer);
  /// Judges and forgets the transfers that the host has now seen complete.
  Reports judgeSeen();

 private:
  struct Loan {
    TracePointer transfer;
    Ranges addresses;
    bool isTarget;
    std::string digest;
  };

  std::vector<Loan> loans_;
};

}  // namespace clarify::checker
