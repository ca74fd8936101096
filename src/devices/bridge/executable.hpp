#pragma once

#include "devices/bridge/kernel_checks.hpp"
#include "devices/bridge/programs.hpp"
#include "devices/cpu/backend.hpp"
#include "support/lazy.hpp"

namespace clarify::bridge {

/// A program in the driver. It launches kernels, and repairs the launches that cannot run as they are.
class BridgedExecutable final : public Executable {
 public:
  BridgedExecutable(std::shared_ptr<const Module> module, std::shared_ptr<Session> session, cpu::Backend& fallback);

  size_t reportedLimit(const KernelInfo& kernel) const { return kernelOf(kernel)->reportedLimit(); }
  std::optional<std::string> askAboutGroups(const KernelInfo& kernel, cl_uint query) const {
    return kernelOf(kernel)->askAboutGroups(query);
  }
  Size3 askAboutSubGroups(const KernelInfo& kernel, cl_uint query, const Size3& given) const {
    return kernelOf(kernel)->askAboutSubGroups(query, given);
  }
  Size3 suggestGroupSize(const Launch& launch) const { return kernelOf(launch.kernel)->suggestGroupSize(launch); }

  /// Makes the call, with the session locked, and gives the driver's code.
  using Sender = std::function<cl_int(const Enqueue& enqueue)>;
  /// False if the CPU must run it. Throws a Refusal.
  bool launch(const Launch& launch, const Sender& send);
  /// Runs a launch that was left to the CPU.
  void runOnCpu(Launch launch);

  Session& session() const { return *session_; }
  /// The CPU device that stands in for this one, and the program as that has loaded it.
  cpu::CpuDevice& cpu() const { return fallback_.device(); }
  const std::shared_ptr<Executable>& onCpu();
  KernelChecks& checksOf(const KernelInfo& kernel) { return checks_[&kernel - module_->kernels.data()]; }

 private:
  /// How launches of one kernel with one group size and one amount of local memory are run.
  struct KnownRepair {
    rules::Repair repair;
    std::shared_ptr<DriverKernel> kernel;
  };
  using RepairKey = std::tuple<const KernelInfo*, std::optional<Size3>, size_t>;

  const std::shared_ptr<DriverKernel>& kernelOf(const KernelInfo& kernel) const {
    return kernels_[&kernel - module_->kernels.data()];
  }
  const DeviceFacts& deviceFacts() const { return fallback_.device().facts(); }
  Refusal explain(cl_int code, const Launch& launch) const;
  void requireWorkingContext(const Launch& launch) const;
  bool repair(const Launch& launch, const Report& refusal, const Sender& send);
  std::shared_ptr<DriverKernel> kernelFor(rules::Repair repair, const Launch& launch) const;
  static RepairKey keyOf(const Launch& launch);

  std::shared_ptr<const Module> module_;
  std::shared_ptr<Session> session_;
  cpu::Backend& fallback_;
  std::vector<std::shared_ptr<DriverKernel>> kernels_;
  std::mutex mutex_;
  std::map<RepairKey, KnownRepair> repairs_;
  Lazy<std::shared_ptr<Executable>> onCpu_;
  std::vector<KernelChecks> checks_{module_->kernels.size()};
};

}  // namespace clarify::bridge
