#pragma once

#include "runtime/destructor_callbacks.hpp"
#include "runtime/device.hpp"
#include "runtime/svm_heap.hpp"

namespace clarify {

class Context final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Context;
  using Listener = std::function<void(const std::string& text)>;

  Context(DeviceList devices, std::vector<cl_context_properties> properties, Listener listener);

  const DeviceList& devices() const { return devices_; }
  Devices deviceFacts() const { return deviceFacts_; }
  const std::vector<cl_context_properties>& properties() const { return properties_; }
  /// The device with the latest version of OpenCL.
  const DeviceFacts& newest() const { return *newest_; }
  /// Whether some device has a memory of its own, so that data must move.
  bool isBridged() const { return isBridged_; }
  /// The bytes of all its live memory objects and device USM.
  std::atomic<size_t>& allocatedBytes() { return allocatedBytes_; }
  SvmHeap& svm() { return svm_; }
  DestructorCallbacks& destructorCallbacks() { return destructorCallbacks_; }

  /// Publishes the report, and tells the application's callback. No lock may be held.
  void report(Report report) const;

  bool isObserved() const { return !observers_.empty(); }
  const Observers& observers() const { return observers_; }
  /// Calls that function of each observer, and publishes the reports that it returns.
  template <class Result, class... Parameters, class... Arguments>
  void notify(Result (Observer::*function)(Parameters...), Arguments&&... arguments) const {
    for (const std::shared_ptr<Observer>& observer : observers_) {
      if constexpr (std::is_void_v<Result>) {
        (*observer.*function)(arguments...);
      } else {
        for (const Report& finding : (*observer.*function)(arguments...)) report(finding);
      }
    }
  }

 private:
  DestructorCallbacks destructorCallbacks_;
  DeviceList devices_;
  std::vector<const DeviceFacts*> deviceFacts_;
  std::vector<cl_context_properties> properties_;
  Listener listener_;
  Observers observers_;
  SvmHeap svm_;
  const DeviceFacts* newest_;
  bool isBridged_;
  std::atomic<size_t> allocatedBytes_ = 0;
};

/// The report for the exception that is being handled, whatever its type.
Report reportOfCurrentException();

}  // namespace clarify
