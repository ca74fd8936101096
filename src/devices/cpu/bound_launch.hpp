#pragma once

#include "devices/cpu/cpu_executable.hpp"
#include "devices/cpu/launch_variant.hpp"
#include "devices/cpu/printer.hpp"
#include "host/floating_point_mode.hpp"

namespace clarify::cpu {

/// A launch together with its code, and with its arguments laid out as that code reads them.
class BoundLaunch {
 public:
  /// The launch must outlive this, and have a CpuExecutable. Throws a Refusal if no code can be made for it, or if the
  /// memory to run it cannot be had.
  BoundLaunch(const Launch& launch, const DeviceFacts& device, const GroupShape& shape, CodeChoice code);
  BoundLaunch(const Launch& launch, const GroupShape& shape, const CpuExecutable::Choice& choice);
  BoundLaunch(const Launch& launch, const GroupShape& shape, const toolchain::KernelCode& code);
  BoundLaunch(const BoundLaunch&) = delete;
  BoundLaunch& operator=(const BoundLaunch&) = delete;

  CpuExecutable& executable() const { return executable_; }
  const toolchain::KernelCode& code() const { return code_; }
  /// As in CpuExecutable::Choice.
  std::atomic<int64_t>* timeSpent() const { return timeSpent_; }
  const LaunchBlock& block() const { return block_; }
  const CheckTables& tables() const { return code_.needs().checks; }
  uint64_t groups() const { return groups_; }
  uint64_t vectorsPerGroup() const { return vectorsPerGroup_; }

  /// The size of the block that holds one thread's local memory, and then its frames.
  size_t scratchBytes() const;
  /// Groups are numbered row by row. `block` is this launch's, or a copy of it.
  void runGroups(const LaunchBlock& block, std::byte* scratch, uint64_t first, uint64_t end) const;
  void flushOutput() const { printer_.flush(); }
  const Printer& printer() const { return printer_; }

 private:
  void layOutArguments(const KernelInfo& kernel, const std::vector<Argument>& arguments);

  CpuExecutable& executable_;
  const toolchain::KernelCode& code_;
  std::atomic<int64_t>* timeSpent_ = nullptr;
  LaunchBlock block_{};
  std::array<std::byte, 2 * kBlockAlignment> fewArguments_;  ///< Most launches need no allocation.
  std::vector<std::byte> manyArguments_;
  uint64_t groups_ = 1;
  uint64_t vectorsPerGroup_ = 1;
  Printer printer_;
};

}  // namespace clarify::cpu
