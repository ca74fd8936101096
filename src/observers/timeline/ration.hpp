#pragma once

#include "runtime/event.hpp"

namespace clarify::timeline {

/// Keeps optional work on the application's threads to a small part of the time, after a first allowance.
class Ration {
 public:
  /// The work may take one part in `parts`.
  Ration(std::chrono::nanoseconds allowance, unsigned parts) : credit_(allowance.count() * parts), parts_(parts) {}

  bool allows(cl_ulong now) const { return paidUntil_.load(std::memory_order_relaxed) < now + credit_; }
  void pay(cl_ulong began, cl_ulong length) { paidUntil_ = std::max(paidUntil_.load(), began) + length * parts_; }

 private:
  cl_ulong credit_;
  cl_ulong parts_;
  std::atomic<cl_ulong> paidUntil_ = 0;
};

}  // namespace clarify::timeline
