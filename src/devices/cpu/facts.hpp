#pragma once

#include "rules/device_facts.hpp"

namespace clarify::cpu {

/// What the CPU device says of itself. `chosenCpu` is an LLVM processor name that limits its vectors, or empty.
DeviceFacts describeHost(cl_uint computeUnits, const std::string& chosenCpu);

/// Another device's facts, with only those extensions, features and image formats that the CPU device has too.
DeviceFacts limitedToHost(DeviceFacts device, bool hasImages, const DeviceFacts& host);

}  // namespace clarify::cpu
