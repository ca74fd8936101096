#pragma once

#include "devices/cpu/cpu_executable.hpp"

namespace clarify::cpu {

/// The work runs the groups in order on one thread, with checks compiled in. A debugger gets the group that it asks
/// for. A group size that is left open is the one that a plain run on so many workers chooses.
Work prepareCheckedRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device,
                       unsigned workers);

}  // namespace clarify::cpu
