#pragma once

#include "devices/bridge/driver_kernel.hpp"
#include "devices/bridge/programs.hpp"
#include "devices/cpu/guest_device.hpp"

namespace clarify::bridge {

/// A program in the driver. It launches kernels, and repairs the launches that cannot run as they are.
class BridgedExecutable final : public Executable {
 public:
  BridgedExecutable(std::shared_ptr<const Module> module, std::shared_ptr<Session> session, cpu::GuestDevice& device);

  size_t reportedLimit(const KernelInfo& kernel) const { return kernelOf(kernel)->reportedLimit(); }

  /// Makes the call, with the session locked, and gives the driver's code.
  using Sender = std::function<cl_int(const Enqueue& enqueue)>;
  /// False if the CPU device must run it. Throws a Refusal.
  bool launch(const Launch& launch, const Sender& send);
  /// For a launch that is left to the CPU device.
  const std::shared_ptr<Executable>& onCpu();

 private:
  /// How launches of one kernel with one group size and one amount of local memory are run.
  struct Way {
    rules::Repair repair;
    std::shared_ptr<DriverKernel> kernel;
  };
  using WayKey = std::tuple<const KernelInfo*, std::optional<Size3>, size_t>;

  const std::shared_ptr<DriverKernel>& kernelOf(const KernelInfo& kernel) const {
    return kernels_[&kernel - module_->kernels.data()];
  }
  Refusal explain(cl_int code, const Launch& launch) const;
  bool repair(const Launch& launch, const Report& refusal, const Sender& send);
  std::shared_ptr<DriverKernel> kernelFor(rules::Repair repair, const Launch& launch) const;
  static WayKey keyOf(const Launch& launch);

  std::shared_ptr<const Module> module_;
  std::shared_ptr<Session> session_;
  cpu::GuestDevice& device_;
  std::vector<std::shared_ptr<DriverKernel>> kernels_;
  std::mutex mutex_;
  std::map<WayKey, Way> ways_;
  std::shared_ptr<Executable> onCpu_;
};

}  // namespace clarify::bridge
