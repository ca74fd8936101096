#pragma once

#include <filesystem>
#include <optional>

namespace clarify::host {

/// The processors' worth of time that the process's control groups allow, rounded up. `root` stands for `/`.
std::optional<unsigned> cpuQuota(const std::filesystem::path& root = "/");

}  // namespace clarify::host
