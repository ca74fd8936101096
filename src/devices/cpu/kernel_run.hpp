#pragma once

#include "devices/cpu/cpu_executable.hpp"
#include "devices/cpu/worker_pool.hpp"

namespace clarify::cpu {

/// Chooses the group size and the code for a launch, and lays out its arguments. The work spreads the groups over the
/// pool, which must outlive it.
Work prepareKernelRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device,
                      WorkerPool& pool);

}  // namespace clarify::cpu
