#pragma once

#include "runtime/device.hpp"

namespace clarify::cpu {

/// The group size that a launch really runs with. It is the application's, unless that gave none or the kernel cannot
/// tell the difference. It may leave a smaller last group only where the kernel allows or cannot notice one.
Size3 chooseGroupSize(const Launch& launch, const DeviceFacts& device, unsigned workers);

}  // namespace clarify::cpu
