#pragma once

#include <sys/uio.h>

#include <span>

namespace clarify {

/// Copies within this process through the system, so that a bad address ends the copy and not the process. Gives the
/// number of bytes that were copied.
size_t systemCopy(std::span<const iovec> to, std::span<const iovec> from);

}  // namespace clarify
