#include "host/cpu_quota.hpp"
#include "scratch_folder.hpp"

namespace clarify::host {
namespace {

using CpuQuota = WithScratchFolder;

TEST_F(CpuQuota, TightestAncestorCountsAndIsRoundedUp) {
  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/outer/inner/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpuQuota(folder), 3);
}

TEST_F(CpuQuota, Version1IsReadAtTheRootOfAContainer) {
  write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpuQuota(folder), 2);
}

TEST_F(CpuQuota, MayBeUnlimited) {
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/cpu.max", "max 100000\n");
  EXPECT_EQ(cpuQuota(folder), std::nullopt);
}

}  // namespace
}  // namespace clarify::host
