#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "checker/kernel_history.hpp"
#include "devices/cpu/launch_cost.hpp"
#include "devices/cpu/plan_contest.hpp"
#include "runtime/device.hpp"
#include "support/aligned_memory.hpp"
#include "support/lazy.hpp"
#include "toolchain/toolchain.hpp"

namespace clarify::cpu {

/// For the build log: how each kernel is vectorised, by source line.
std::string remarksOn(const Module& module, const toolchain::Toolchain& toolchain);

/// Makes code for a kernel when a launch first needs it.
///
/// Code for one group size is faster, but a program may use many sizes. So the first size that a kernel is launched
/// with gets its own code, which costs nothing extra. Other sizes share general code until they have used enough time
/// to pay for a compilation. Likewise, divisors are constants of the code until a launch has others.
class CpuExecutable final : public Executable {
 public:
  /// What else to do when making code that runs without checks.
  struct Extras {
    bool printsRemarks;
    bool keepsSourceLines;
    bool triesRivals;
    bool compilesAhead;
    Timekeeper* timekeeper = nullptr;
  };
  CpuExecutable(std::shared_ptr<const Module> module, std::shared_ptr<const toolchain::Toolchain> toolchain,
                Extras extras);

  struct Choice {
    PlanContest* contest;
    LaunchCost* cost;
    /// Where to add the launch's nanoseconds, if the code is general.
    std::atomic<int64_t>* timeSpent;
  };
  /// Says which variant another kernel of the program is likely to need.
  using Guess = std::function<std::optional<Variant>(const KernelInfo&)>;
  /// The pointers last as long as the executable.
  Choice codeFor(const KernelInfo& kernel, Variant variant, const Guess& guess = nullptr);

  /// An estimate of the 32-bit registers that one work-item would need on a GPU.
  uint64_t gpuRegisters(const KernelInfo& kernel);

  checker::KernelHistory& checksOf(const KernelInfo& kernel) { return variantsOf(kernel).checks; }

  const Module& module() const { return *module_; }
  bool mayFlushDenormals() const { return mayFlushDenormals_; }

  /// The block of program-scope variables, initialised at the first call.
  std::byte* variables();

 private:
  struct Entry {
    bool isChosen = false;  ///< Some launch runs this code, or is making it.
    Lazy<std::unique_ptr<PlanContest>> contest;
    LaunchCost cost;
    std::atomic<int64_t> timeSpent = 0;
  };
  using Entries = std::map<Variant, Entry>;
  struct KernelVariants {
    /// Guards the map and `isChosen`. It is not held while compiling, so launches whose code exists never wait.
    std::mutex mutex;
    Entries entries;
    /// Most launches repeat the last one that had code of its own, and then need neither the mutex nor the map.
    std::atomic<Entries::value_type*> latest = nullptr;
    Lazy<std::vector<uint64_t>> firstDivisors;
    std::atomic<bool> hasOtherDivisors = false;
    std::atomic<bool> isRequested = false;  ///< Some code for it has been asked for, if only ahead of need.
    Lazy<uint64_t> gpuRegisters;
    checker::KernelHistory checks;
  };
  struct Variables {
    toolchain::KernelCode initializer;  ///< It stays loaded, since variables may point at its constants.
    AlignedMemory memory;
  };

  KernelVariants& variantsOf(const KernelInfo& kernel) { return kernels_[&kernel - module_->kernels.data()]; }
  static std::pair<Entries::value_type*, std::atomic<int64_t>*> choose(KernelVariants& variants,
                                                                       const Variant& variant);
  CodeRequest requestFor(const KernelInfo& kernel, const Variant& variant) const;
  std::unique_ptr<PlanContest> compile(const KernelInfo& kernel, const Variant& variant, const Guess& guess);
  void compileAhead(const KernelInfo& current, const Guess& guess);
  void printRemarks(const CodeRequest& request) const;
  Variables initializeVariables() const;

  std::shared_ptr<const Module> module_;
  std::shared_ptr<const toolchain::Toolchain> toolchain_;
  Extras extras_;
  std::string digest_;
  bool mayFlushDenormals_ = module_->isCompiledWith("-cl-denorms-are-zero");
  std::vector<KernelVariants> kernels_;
  Lazy<Variables> variables_;
};

}  // namespace clarify::cpu
