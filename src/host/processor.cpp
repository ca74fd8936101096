#include "host/processor.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <array>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::host {
namespace {

constexpr size_t kKiB = 1024;

/// sysconf adds up all the caches of a package, most of which a given core cannot use.
uint64_t largestCache() {
  uint64_t largest = 0;
  for (int index = 0;; ++index) {
    const auto kibibytes = readFile(format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index));
    if (!kibibytes) return largest != 0 ? largest : std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L);
    largest = std::max(largest, std::strtoul(kibibytes->c_str(), nullptr, 10) * kKiB);
  }
}

}  // namespace

#ifdef __aarch64__

Processor describeProcessor() {
  const std::string kilohertz = readFile("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq").value_or("");
  return {.model = "Arm with NEON",
          .vendorId = 0x13b5,
          .megahertz = static_cast<unsigned>(std::strtoul(kilohertz.c_str(), nullptr, 10) / 1000),
          .largestCache = largestCache()};
}

unsigned vectorBytes(const std::string& /*chosen*/) { return 16; }

std::string processorIdentity() { return format("aarch64 {:x}", getauxval(AT_HWCAP)); }

#else

namespace {

std::array<unsigned, 4> cpuid(unsigned leaf) {
  std::array<unsigned, 4> registers{};
  auto& [eax, ebx, ecx, edx] = registers;
  __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx);
  return registers;
}

/// One field of the first processor in /proc/cpuinfo.
std::string cpuinfoField(const std::string& cpuinfo, std::string_view name) {
  const size_t field = cpuinfo.find(format("\n{}\t", name));
  const size_t value = cpuinfo.find(": ", field);
  return value == std::string::npos ? "" : cpuinfo.substr(value + 2, cpuinfo.find('\n', value) - value - 2);
}

/// On a large machine the whole file takes milliseconds to produce.
std::string startOfCpuinfo() {
  const FileDescriptor file(::open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC));
  std::string text(kKiB, '\0');
  text.resize(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0));
  return text;
}

}  // namespace

Processor describeProcessor() {
  const std::string cpuinfo = startOfCpuinfo();
  return {.model = cpuinfoField(cpuinfo, "model name"),
          .vendorId = cpuinfoField(cpuinfo, "vendor_id") == "AuthenticAMD" ? 0x1022U : 0x8086U,
          .megahertz = static_cast<unsigned>(std::strtoul(cpuinfoField(cpuinfo, "cpu MHz").c_str(), nullptr, 10)),
          .largestCache = largestCache()};
}

unsigned vectorBytes(const std::string& chosen) {
  if (chosen == "x86-64" || chosen == "x86-64-v2" || !__builtin_cpu_supports("avx2")) return 16;
  return chosen == "x86-64-v3" || !__builtin_cpu_supports("avx512bw") ? 32 : 64;
}

std::string processorIdentity() {
  // The second register of leaf 1 is left out: it numbers the core that asks.
  const auto basic = cpuid(1);
  return format("{:x} {:x} {:x} {} {} {}", basic[0], basic[2], basic[3], join(cpuid(7), " "), cpuid(0x80000001)[2],
                vectorBytes(""));
}

#endif

}  // namespace clarify::host
