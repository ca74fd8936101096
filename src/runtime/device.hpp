#pragma once

#include <functional>

#include "checker/command_trace.hpp"
#include "protocol/messages.hpp"
#include "rules/launches.hpp"
#include "runtime/object.hpp"

namespace clarify {

class Memory;
class Stream;
struct Order;

/// What a command does. It may throw a Refusal, which fails the command.
struct Work {
  std::function<void()> run;
  /// It surely takes less time than handing it to another thread would.
  bool isBrief = false;
  /// `run` shares its work out, so this many more threads may call it at the same time.
  unsigned helpers = 0;
  std::shared_ptr<checker::Effects> effects;  ///< Only under the checker.
  std::shared_ptr<Order> order;               ///< Only in a context with a bridged device.
};

/// The value of one parameter in a launch. The parameter's kind says which member counts.
struct Argument {
  std::string bytes;  ///< A value, or an SVM pointer.
  std::shared_ptr<Memory> memory;
  size_t localBytes = 0;
  uint32_t samplerBits = 0;
};

struct Launch {
  const KernelInfo& kernel;
  NDRange range;
  size_t largestGroup;  ///< If the device is to choose.
  std::vector<Argument> arguments;
  size_t largestSvmAllocation = 0;
  std::vector<std::shared_ptr<checker::Allocation>> sharedVirtualMemory;  ///< Only under the checker.
  std::shared_ptr<const Report> refusal;  ///< Why the device cannot run it as it is. Only under --repair.
};

/// A linked program as one device runs it. It owns that device's program-scope variables.
class Executable {
 public:
  Executable() = default;
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() = default;
};

/// What the runtime needs of any device.
class Device : public Object, public std::enable_shared_from_this<Device> {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Device;

  const DeviceFacts& facts() const { return facts_; }
  /// Null for a root device.
  const std::shared_ptr<Device>& parent() const { return parent_; }
  /// The properties that a sub-device was made with.
  const std::vector<cl_device_partition_property>& partition() const { return partition_; }

  /// The answer to a query, where the device knows better than its facts.
  virtual std::optional<std::string> ownAnswer(cl_device_info /*query*/) const { return std::nullopt; }
  /// The limits that a launch is held to before the device sees it.
  virtual const DeviceFacts& launchLimits() const { return facts_; }
  /// The limits within which a refused launch can be repaired.
  virtual const DeviceFacts& repairLimits() const { return facts_; }
  /// Null unless the device is bridged.
  virtual std::shared_ptr<Stream> openStream(bool /*isTimed*/) { return nullptr; }

  /// Fills in the request's dialect.
  virtual BuildReply build(BuildRequest request) = 0;
  virtual std::string toBinary(const Module& module) const = 0;
  /// Throws a Refusal that says what is wrong with the binary.
  virtual Module fromBinary(std::string_view binary) = 0;
  virtual std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) = 0;

  virtual KernelLimit limitOf(Executable& /*executable*/, const KernelInfo& /*kernel*/) {
    return {facts_.maxGroupSize, facts_.maxGroupSize};
  }
  /// `executable` was loaded by this device or an ancestor. Whatever can fail does so here, not in the work.
  virtual Work prepareLaunch(const std::shared_ptr<Executable>& executable, Launch launch) = 0;
  /// Runs the task on one of the device's own threads.
  virtual void post(std::function<void()> task) = 0;
  /// Calls `share` on this thread, and meanwhile on up to so many of the device's own.
  virtual void runShared(unsigned helpers, const std::function<void()>& share) = 0;

  using SubDevices = std::vector<std::shared_ptr<Device>>;
  virtual cl_device_affinity_domain affinityDomains() const = 0;
  virtual SubDevices split(std::span<const cl_uint> sizes, std::vector<cl_device_partition_property> partition) = 0;
  virtual SubDevices split(cl_device_affinity_domain domain) = 0;

 protected:
  Device(DeviceFacts facts, std::shared_ptr<Device> parent, std::vector<cl_device_partition_property> partition)
      : Object(kKind), facts_(std::move(facts)), parent_(std::move(parent)), partition_(std::move(partition)) {}

 private:
  DeviceFacts facts_;
  std::shared_ptr<Device> parent_;
  std::vector<cl_device_partition_property> partition_;
};

using DeviceList = std::vector<std::shared_ptr<Device>>;

/// The position of the device in the list, or else of its nearest ancestor there.
inline std::optional<size_t> indexOfDevice(const DeviceList& devices, const Device& device) {
  for (const Device* candidate = &device; candidate; candidate = candidate->parent().get()) {
    const auto found = std::ranges::find(devices, candidate, &std::shared_ptr<Device>::get);
    if (found != devices.end()) return found - devices.begin();
  }
  return std::nullopt;
}

}  // namespace clarify
