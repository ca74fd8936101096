#pragma once

#include <filesystem>
#include <optional>

#include "rules/device_facts.hpp"
#include "support/mpi.hpp"

namespace clarify::cpu {

/// Logical processors, by the numbers that the operating system gives them.
using Cores = std::vector<unsigned>;

/// Those in the process's affinity mask.
Cores allowedCores();
/// The part of its affinity mask that an MPI rank does not share with another.
Cores shareOfRank(const Cores& bound, size_t machineCores, LocalRanks ranks);

/// The processors' worth of time that the process's control groups allow, rounded up. `root` stands for `/`.
std::optional<unsigned> cpuQuota(const std::filesystem::path& root = "/");

/// Differs between processors that the compiler would make different code for.
std::string processorIdentity();

DeviceFacts describeHost(cl_uint computeUnits);

/// In bytes, or 0 if it is not known.
cl_ulong largestCache();

}  // namespace clarify::cpu
