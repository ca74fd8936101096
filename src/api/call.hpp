#pragma once

#include <memory>
#include <utility>

#include "report/report.hpp"
#include "support/activity.hpp"

namespace clarify {

class Context;

namespace api {

/// The refusal of a handle that another driver might read through, and crash.
struct UnsafeHandle : Refusal {
  UnsafeHandle(const Refusal& refusal, const void* handle) : Refusal(refusal), handle(handle) {}

  const void* handle;
};

/// The entry point that this thread is in. Calls nest when one of the application's callbacks makes a call.
class Call {
 public:
  /// `version` is the version of OpenCL that added the entry point.
  Call(const char* name, unsigned version) : name_(name), version_(version), outer_(std::exchange(current_, this)) {
    Activity::calls.begin();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    current_ = outer_;
    Activity::calls.end();
  }

  static Call& current() { return *current_; }
  const char* name() const { return name_; }

  /// The first context that a call mentions must have the call's version, and its callback is told of a refusal.
  void concerns(const std::shared_ptr<Context>& context) {
    if (!context_ && context) enter(*context);
  }
  void concernsKernel(const void* handle) { kernel_ = handle; }
  /// Any refusal of the call then names this kernel, whichever parameter it is about.
  void launches(cl_kernel kernel) { launched_ = kernel; }
  /// For clLinkProgram, which gives an object even when it fails.
  void setResultOnFailure(void* handle) { resultOnFailure_ = handle; }
  void* resultOnFailure() const { return resultOnFailure_; }

  /// The report for the exception that is being handled, without its call site.
  Report describeFailure() const;
  /// Publishes that report, and gives its code.
  cl_int fail() const noexcept;

 private:
  void enter(const Context& context);

  static inline thread_local Call* current_ = nullptr;

  const char* name_;
  unsigned version_;
  Call* outer_;
  // These are handles, which cost nothing to keep. Only a failure looks them up.
  const void* context_ = nullptr;
  const void* kernel_ = nullptr;
  cl_kernel launched_ = nullptr;
  void* resultOnFailure_ = nullptr;
};

}  // namespace api
}  // namespace clarify
