#pragma once

#include "devices/cpu/cpu_device.hpp"

namespace clarify::bridge {

/// Runs a launch on the CPU on copies of its buffers, in which the last bits of the floating-point numbers are changed.
/// That rounds everything anew, so its results show how far rounding alone can move those of the launch.
///
/// `inputs` has the bytes behind each argument before the launch, and the result has those after it. It is empty if
/// there is no such number, or if the launch would write memory that is not a copy.
std::vector<std::vector<std::byte>> runWithNudgedInputs(const Launch& launch, const CheckTables& tables,
                                                        std::span<const std::span<const std::byte>> inputs,
                                                        cpu::CpuDevice& cpu);

}  // namespace clarify::bridge
