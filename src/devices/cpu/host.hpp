#pragma once

#include <filesystem>
#include <optional>

#include "devices/cpu/affinity.hpp"
#include "rules/device_facts.hpp"

namespace clarify::cpu {

/// The processors' worth of time that the process's control groups allow, rounded up. `root` stands for `/`.
std::optional<unsigned> cpuQuota(const std::filesystem::path& root = "/");

/// Differs between processors that the compiler would make different code for.
std::string processorIdentity();

DeviceFacts describeHost(cl_uint computeUnits);

/// In bytes, or 0 if it is not known.
cl_ulong largestCache();

}  // namespace clarify::cpu
