#include "host/cpu_quota.hpp"

#include <sstream>

#include "support/arithmetic.hpp"
#include "support/file.hpp"

namespace clarify::host {
namespace {

namespace fs = std::filesystem;

/// Nothing when there is no limit, which version 1 spells as -1 and version 2 as "max".
std::optional<unsigned> quotaIn(const fs::path& group) {
  const auto contents = [&](const char* name) { return readFile(group / name).value_or(""); };
  std::istringstream numbers(contents("cpu.max") + contents("cpu.cfs_quota_us") + contents("cpu.cfs_period_us"));
  int64_t quota = 0;
  int64_t period = 0;
  if (!(numbers >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return divideRoundingUp(quota, period);
}

}  // namespace

std::optional<unsigned> cpuQuota(const fs::path& root) {
  std::optional<unsigned> least;
  std::istringstream lines(readFile(root / "proc/self/cgroup").value_or(""));
  // Each line is ID:CONTROLLERS:PATH, and version 2 names no controllers.
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // A limit on any ancestor applies too, and in a container the upper part of the path is not mounted.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quotaIn(root / "sys/fs/cgroup" / controllers / group))
        least = std::min(*quota, least.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace clarify::host
