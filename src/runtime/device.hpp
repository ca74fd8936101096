#pragma once

#include "protocol/messages.hpp"
#include "runtime/object.hpp"
#include "runtime/observer.hpp"
#include "support/check_set.hpp"
#include "support/executor.hpp"

namespace clarify {

class Stream;
class Timekeeper;

/// The modes that any kind of device can be in. A sub-device has those of its parent.
struct DeviceOptions {
  bool repairs = false;  ///< A launch that is too large for the device is run in another way, and not refused.
  Observers observers;
  Timekeeper* timekeeper = nullptr;  ///< Null unless a timeline is kept. It is never destroyed.
  CheckSet sourceChecks;             ///< Which likely mistakes in the source a successful build reports.
  /// Set if other drivers' devices are checked. A launch that runs both there and on the CPU holds it throughout, and
  /// any other command while it is handed over or moves data.
  std::shared_ptr<std::recursive_mutex> turns;
};

/// A launch for which the device has chosen its code and its groups.
class PreparedLaunch {
 public:
  PreparedLaunch() = default;
  PreparedLaunch(const PreparedLaunch&) = delete;
  PreparedLaunch& operator=(const PreparedLaunch&) = delete;
  virtual ~PreparedLaunch() = default;

  /// Whether running it surely takes less time than handing it to another thread would.
  virtual bool isBrief() const { return false; }
  /// Returns when the kernel has ended, with a record if it was checked. A Refusal that it throws fails the command.
  virtual std::shared_ptr<const checker::LaunchRecord> run() = 0;

  // The rest is for a checked launch on another driver's device.
  /// Whether `run` itself brings the data to where it is needed.
  virtual bool movesItsData() const { return false; }
  /// Whether `run` gives it to a driver that may refuse it, which the call that enqueues it should then tell.
  virtual bool mayBeRefused() const { return false; }
  /// What was found and is in no record. It is asked once the launch is complete.
  virtual Reports takeFindings() { return {}; }
};

/// How clCreateSubDevices divides a device.
struct Partition {
  std::vector<cl_uint> sizes;            ///< The compute units of each part, unless it is divided by domain.
  cl_device_affinity_domain domain = 0;  ///< Zero if it is divided by sizes.
  std::vector<cl_device_partition_property> properties;  ///< As CL_DEVICE_PARTITION_TYPE gives them.
};

/// A linked program as one device runs it. It owns that device's program-scope variables.
class Executable {
 public:
  Executable() = default;
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() = default;
};

class Device;
using DeviceList = std::vector<std::shared_ptr<Device>>;

/// What the runtime needs of any device.
class Device : public Object, public std::enable_shared_from_this<Device> {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Device;

  const DeviceFacts& facts() const { return facts_; }
  const DeviceOptions& options() const { return options_; }
  /// Null for a root device.
  const std::shared_ptr<Device>& parent() const { return parent_; }
  /// The properties that a sub-device was made with.
  const std::vector<cl_device_partition_property>& partition() const { return partition_; }

  /// Tells it from others that have the same name, or that came from the same partition.
  size_t ordinal() const { return ordinal_; }
  /// Only before the device has a handle.
  void setOrdinal(size_t ordinal) { ordinal_ = ordinal; }

  /// The answer to a query, where the device knows better than its facts.
  virtual std::optional<std::string> ownAnswer(cl_device_info /*query*/) const { return std::nullopt; }
  /// These are empty unless the device belongs to another driver, and that driver answers the query.
  virtual std::optional<std::string> ownPlatformAnswer(cl_platform_info /*query*/) const { return std::nullopt; }
  virtual std::optional<std::string> ownGroupAnswer(Executable& /*executable*/, const KernelInfo& /*kernel*/,
                                                    cl_kernel_work_group_info /*query*/) {
    return std::nullopt;
  }
  virtual std::optional<std::vector<cl_image_format>> ownImageFormats(cl_mem_flags /*flags*/,
                                                                      cl_mem_object_type /*type*/) {
    return std::nullopt;
  }
  /// The limits that a launch is held to before the device sees it.
  virtual const DeviceFacts& launchLimits() const { return facts_; }
  /// The limits within which a refused launch can be repaired.
  virtual const DeviceFacts& repairLimits() const { return facts_; }
  virtual KernelLimit limitOf(Executable& /*executable*/, const KernelInfo& /*kernel*/) {
    return {facts_.maxGroupSize, facts_.maxGroupSize};
  }

  /// Empty unless another driver divides the kernel's groups. `query` is one of clGetKernelSubGroupInfo, and
  /// `given` is its input. Throws a Refusal.
  virtual std::optional<Size3> ownSubGroupAnswer(Executable& /*executable*/, const KernelInfo& /*kernel*/,
                                                 cl_uint /*query*/, const Size3& /*given*/) {
    return std::nullopt;
  }

  /// Fills in the request's dialect.
  virtual BuildReply build(BuildRequest request) = 0;
  virtual std::string toBinary(const Module& module) const = 0;
  /// Throws a Refusal that says what is wrong with the binary.
  virtual Module fromBinary(std::string_view binary) = 0;
  virtual std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) = 0;

  /// Called while the launch is enqueued, so that a Refusal thrown here fails that call. The launch outlives the
  /// result, and its executable was loaded by this device or an ancestor.
  virtual std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& launch) = 0;
  /// The group size for a launch that has none. Called only if the device has cl_khr_suggested_local_work_size.
  virtual Size3 suggestGroupSize(const Launch& /*launch*/) { return {1, 1, 1}; }
  /// Called only if the device belongs to another driver, and has that kind of SVM or USM. Throws a Refusal.
  virtual std::unique_ptr<DriverMemory> allocateInDriver(AllocationKind /*kind*/, size_t /*size*/, size_t /*alignment*/,
                                                         cl_bitfield /*flags*/) {
    return nullptr;
  }
  /// The threads that run those commands which no stream takes.
  virtual Executor& executor() = 0;
  /// Null unless the device belongs to another driver. The properties are the application's list.
  virtual std::shared_ptr<Stream> openStream(bool /*isTimed*/, std::span<const cl_queue_properties> /*properties*/) {
    return nullptr;
  }

  virtual cl_device_affinity_domain affinityDomains() const { return 0; }
  /// Called only if the facts say that the device is divisible.
  virtual DeviceList split(const Partition& /*partition*/) { return {}; }

 protected:
  Device(DeviceFacts facts, DeviceOptions options, std::shared_ptr<Device> parent = nullptr,
         std::vector<cl_device_partition_property> partition = {})
      : Object(kKind),
        facts_(std::move(facts)),
        options_(std::move(options)),
        parent_(std::move(parent)),
        partition_(std::move(partition)) {}

 private:
  DeviceFacts facts_;
  DeviceOptions options_;
  std::shared_ptr<Device> parent_;
  std::vector<cl_device_partition_property> partition_;
  size_t ordinal_ = 0;
};

/// The position of the device in the list, or else of its nearest ancestor there.
inline std::optional<size_t> indexOfDevice(const DeviceList& devices, const Device& device) {
  for (const Device* candidate = &device; candidate; candidate = candidate->parent().get()) {
    const auto found = std::ranges::find(devices, candidate, &std::shared_ptr<Device>::get);
    if (found != devices.end()) return found - devices.begin();
  }
  return std::nullopt;
}

}  // namespace clarify
