#pragma once

#include "devices/cpu/options.hpp"
#include "host/worker_pool.hpp"

namespace clarify::cpu {

class PreparedCheck : public PreparedLaunch {
 public:
  /// What the compiler has found out about the kernel.
  virtual const CheckTables& tables() = 0;
};

/// The prepared launch runs its groups in order on one thread, with checks compiled in. A debugger gets the group that
/// it asks for. A group size that is left open is the one that a plain run would choose. The options must outlive it.
std::unique_ptr<PreparedCheck> prepareCheckedRun(const Launch& launch, const DeviceFacts& device,
                                                 const Options& options, host::WorkerPool& pool);

}  // namespace clarify::cpu
