#pragma once

#include "devices/cpu/cpu_executable.hpp"

namespace clarify::cpu {

/// The work runs the groups in order on one thread, with checks compiled in. A debugger gets the group that it asks
/// for.
Work prepareCheckedRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device);

}  // namespace clarify::cpu
