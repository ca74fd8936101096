#pragma once

#include <filesystem>
#include <optional>

#include "rules/device_facts.hpp"

namespace clarify::cpu {

/// Logical processors, by the numbers that the operating system gives them.
using Cores = std::vector<unsigned>;

/// Those in the process's affinity mask.
Cores allowedCores();

/// The processors' worth of time that the process's control groups allow, rounded up. `root` stands for `/`.
std::optional<unsigned> cpuQuota(const std::filesystem::path& root = "/");

/// Differs between processors that the compiler would make different code for.
std::string processorIdentity();

DeviceFacts describeHost(cl_uint computeUnits);

}  // namespace clarify::cpu
