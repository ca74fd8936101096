#pragma once

#include "devices/cpu/cpu_executable.hpp"
#include "host/worker_pool.hpp"

namespace clarify::cpu {

/// Chooses the group size and the code for a launch, and lays out its arguments. Running it spreads the groups over the
/// pool, which must outlive it.
std::unique_ptr<PreparedLaunch> prepareKernelRun(const Launch& launch, const DeviceFacts& device,
                                                 host::WorkerPool& pool);

}  // namespace clarify::cpu
