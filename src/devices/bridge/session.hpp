#pragma once

#include <map>
#include <mutex>

#include "devices/bridge/drivers.hpp"
#include "runtime/memory.hpp"

namespace clarify::bridge {

/// One of the driver's objects. It keeps its session alive.
template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// The private context of one device in its driver. It lasts while anything in it does, so a device that has failed
/// starts afresh once the application has released everything.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(const FoundDevice& device, std::string name);

  const vendor::OpenCl& cl() const { return device_.cl; }
  const ExtensionCalls& extensions() const { return device_.extensions; }
  /// An extension's function that ExtensionCalls lacks. Null if the driver does too.
  template <class Function>
  Function* find(const char* name) const {
    const auto lookUp = cl().clGetExtensionFunctionAddressForPlatform;
    return reinterpret_cast<Function*>(lookUp ? lookUp(device_.platform, name) : nullptr);
  }
  cl_device_id device() const { return device_.id; }
  cl_context context() const { return context_.get(); }

  /// Held for every call of the driver except builds and waits. A kernel's arguments are shared, and some drivers are
  /// not thread-safe.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  /// Throws a Refusal that names the driver, unless the code is CL_SUCCESS.
  void check(std::string_view call, cl_int code) const {
    if (code != CL_SUCCESS) failure(call, code).raise();
  }
  Refusal failure(std::string_view what, cl_int code) const;

  template <class Handle>
  Shared<Handle> own(Handle handle, cl_int (*release)(Handle)) {
    return {handle, [self = shared_from_this(), release](Handle owned) {
              if (!owned || isExiting()) return;
              const auto held = self->lock();
              release(owned);
            }};
  }

  /// For a call that ends with `errcode_ret`.
  template <class Handle, class... Parameters, class... Arguments>
  Shared<Handle> create(std::string_view call, Handle (*make)(Parameters...), cl_int (*release)(Handle),
                        Arguments... arguments) {
    const auto held = lock();
    cl_int code = CL_SUCCESS;
    Handle handle = make(arguments..., &code);
    check(call, code);
    return own(handle, release);
  }

  /// An in-order queue. The hints are pairs of a property and its value.
  Shared<cl_command_queue> createQueue(bool isTimed, std::span<const cl_queue_properties> hints);

  /// These need the lock, and last as long as the session.
  cl_sampler sampler(uint32_t bits);
  /// A queue of its own for moving data, so that a transfer does not wait behind kernels.
  cl_command_queue transferQueue();

  /// Puts one of the device's times on Clarify's clock, given a moment that is known on both.
  cl_ulong clockOffset(cl_ulong deviceTime, cl_ulong ourTime);

  /// True once the process is exiting. The driver's exit handlers may have run, so its objects are no longer released.
  static bool isExiting();

  ~Session();

 private:
  FoundDevice device_;
  std::string name_;
  std::recursive_mutex mutex_;
  vendor::Owned<cl_context> context_;
  vendor::Owned<cl_command_queue> transferQueue_;
  std::map<uint32_t, vendor::Owned<cl_sampler>> samplers_;
  std::optional<cl_ulong> clockOffset_;
};

}  // namespace clarify::bridge
