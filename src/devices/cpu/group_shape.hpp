#pragma once

#include "runtime/device.hpp"

namespace clarify::cpu {

struct GroupShape {
  Size3 size;
  /// If more than 1, `size` is a row, and the compiler may choose columns of this many work-items instead.
  size_t columnLength = 1;
  bool hasLoneItems = false;  ///< As in Variant.
};

/// The application's group size, or one that suits the CPU if it gave none or the kernel cannot tell the difference. It
/// may leave a smaller last group only where the kernel allows or cannot notice one.
Size3 chooseGroupSize(const Launch& launch, const DeviceFacts& device, unsigned workers);

/// The groups that unchecked code runs in. Beyond chooseGroupSize, narrow groups are joined and rows may become
/// columns.
GroupShape chooseGroupShape(const Launch& launch, const DeviceFacts& device, unsigned workers);

}  // namespace clarify::cpu
