#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "devices/cpu/kernel_code.hpp"
#include "runtime/device.hpp"
#include "support/aligned_memory.hpp"

namespace clarify::cpu {

/// For the build log: how each kernel is vectorised, by source line.
std::string remarksOn(const Module& module);

/// Makes code for a kernel when a launch first needs it.
///
/// Code for one group size is faster, but a program may use many sizes. So the first size that a kernel is launched
/// with gets its own code, which costs nothing extra. Other sizes share general code until they have used enough time
/// to pay for a compilation.
class CpuExecutable final : public Executable {
 public:
  explicit CpuExecutable(std::shared_ptr<const Module> module);

  struct Choice {
    const KernelCode* code;
    /// Where to add the launch's nanoseconds, if the code is general.
    std::atomic<int64_t>* timeSpent;
  };
  /// Both pointers last as long as the executable.
  Choice codeFor(const KernelInfo& kernel, const Variant& variant);

  /// An estimate of the 32-bit registers that one work-item would need on a GPU.
  uint64_t gpuRegisters(const KernelInfo& kernel);

  const Module& module() const { return *module_; }
  bool mayFlushDenormals() const { return mayFlushDenormals_; }

  /// The block of program-scope variables, initialised at the first call.
  std::byte* variables();

 private:
  struct Entry {
    std::optional<KernelCode> code;
    std::atomic<int64_t> timeSpent = 0;
  };
  struct KernelVariants {
    std::mutex mutex;
    std::map<Variant, Entry> entries;
    std::optional<uint64_t> gpuRegisters;
  };

  KernelVariants& variantsOf(const KernelInfo& kernel) { return kernels_[&kernel - module_->kernels.data()]; }
  const KernelCode& compile(const KernelInfo& kernel, const Variant& variant, Entry& entry) const;
  void initializeVariables();

  std::shared_ptr<const Module> module_;
  std::string digest_;
  bool mayFlushDenormals_ = module_->isCompiledWith("-cl-denorms-are-zero");
  std::vector<KernelVariants> kernels_;
  std::mutex variablesMutex_;
  AlignedMemory variables_;
  Entry initializer_;  ///< Stays loaded, since variables may point at its constants.
};

}  // namespace clarify::cpu
