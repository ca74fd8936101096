#pragma once

#include <utility>

namespace clarify::explain {

/// Marks the call of the application that this thread is in. The watched driver may be Clarify's, which reports refused
/// calls itself. It asks here first, so that the application is not blamed for this library's questions and trials, and
/// no mistake is reported twice.
class WatchedCall {
 public:
  WatchedCall() = default;
  WatchedCall(const WatchedCall&) = delete;
  WatchedCall& operator=(const WatchedCall&) = delete;
  ~WatchedCall() { current_ = outer_; }

  /// Gives the driver the application's own call. Any other that is made meanwhile counts as this library's.
  static void forward(const auto& call) {
    WatchedCall& self = *current_;
    self.isForwarding_ = true;
    call();
    self.isForwarding_ = false;
  }

  bool wasReportedByDriver() const { return wasReportedByDriver_; }

  /// Whether Clarify's driver is to report on the call that this thread is making to it.
  static bool leavesReportToDriver() {
    if (current_) current_->wasReportedByDriver_ |= current_->isForwarding_;
    return !current_ || current_->isForwarding_;
  }

 private:
  static inline thread_local WatchedCall* current_ = nullptr;

  WatchedCall* outer_ = std::exchange(current_, this);
  bool isForwarding_ = false;
  bool wasReportedByDriver_ = false;
};

}  // namespace clarify::explain
