#pragma once

#include "runtime/device.hpp"

namespace clarify::cpu {

/// The host's processors, as far as the process may use them. Creating it starts no thread and no process.
std::shared_ptr<Device> createDevice();

}  // namespace clarify::cpu
