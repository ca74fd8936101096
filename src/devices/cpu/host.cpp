#include "devices/cpu/host.hpp"

#include <cpuid.h>
#include <fcntl.h>
#include <unistd.h>

#include <sstream>

#include "protocol/extensions.hpp"
#include "protocol/launch_abi.hpp"
#include "rules/image_formats.hpp"
#include "support/arithmetic.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace clarify::cpu {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

std::array<unsigned, 4> cpuid(unsigned leaf) {
  std::array<unsigned, 4> registers{};
  auto& [eax, ebx, ecx, edx] = registers;
  __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx);
  return registers;
}

/// Nothing when there is no limit, which version 1 spells as -1 and version 2 as "max".
std::optional<unsigned> quotaIn(const fs::path& group) {
  const auto contents = [&](const char* name) { return readFile(group / name).value_or(""); };
  std::istringstream numbers(contents("cpu.max") + contents("cpu.cfs_quota_us") + contents("cpu.cfs_period_us"));
  int64_t quota = 0;
  int64_t period = 0;
  if (!(numbers >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return divideRoundingUp(quota, period);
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

cl_uint vectorBytes() {
  const std::string& chosen = settings().cpu;
  if (chosen == "x86-64" || chosen == "x86-64-v2" || !__builtin_cpu_supports("avx2")) return 16;
  return chosen == "x86-64-v3" || !__builtin_cpu_supports("avx512bw") ? 32 : 64;
}

std::vector<cl_image_format> imageFormats() {
  std::vector<cl_image_format> formats;
  for (const cl_channel_order order :
       {CL_R, CL_A, CL_RG, CL_RA, CL_RGBA, CL_BGRA, CL_ARGB, CL_INTENSITY, CL_LUMINANCE, CL_DEPTH}) {
    for (const cl_channel_type type :
         {CL_UNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT8, CL_SNORM_INT16, CL_SIGNED_INT8, CL_SIGNED_INT16,
          CL_SIGNED_INT32, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT}) {
      if (pixelBytes({order, type}) != 0) formats.push_back({order, type});
    }
  }
  return formats;
}

}  // namespace

/// sysconf adds up all the caches of a package, most of which a given core cannot use.
cl_ulong largestCache() {
  cl_ulong largest = 0;
  for (int index = 0;; ++index) {
    const auto kibibytes = readFile(format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index));
    if (!kibibytes) return largest != 0 ? largest : std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L);
    largest = std::max(largest, std::strtoul(kibibytes->c_str(), nullptr, 10) * kKiB);
  }
}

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

std::string processorIdentity() {
  // The second register of leaf 1 is left out: it numbers the core that asks.
  const auto basic = cpuid(1);
  return format("{:x} {:x} {:x} {} {} {}", basic[0], basic[2], basic[3], join(cpuid(7), " "), cpuid(0x80000001)[2],
                vectorBytes());
}

DeviceFacts describeHost(cl_uint computeUnits) {
  const std::string cpuinfo = startOfCpuinfo();
  const std::string model = cpuinfoField(cpuinfo, "model name");
  const std::string vendor = cpuinfoField(cpuinfo, "vendor_id");
  const auto memory = static_cast<cl_ulong>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const cl_ulong maxAllocation = std::max(memory / 4, 128 * kMiB);
  return {
      .name = model.empty() ? "Clarify CPU" : format("Clarify CPU ({})", model),
      .vendor = "Clarify",
      .vendorId = vendor == "AuthenticAMD" ? 0x1022U : 0x8086U,
      .type = CL_DEVICE_TYPE_CPU,
      .compilesOpenClC2 = true,
      .computeUnits = computeUnits,
      .clockMegahertz = static_cast<cl_uint>(std::strtoul(cpuinfoField(cpuinfo, "cpu MHz").c_str(), nullptr, 10)),
      .vectorBytes = vectorBytes(),
      .nativeKernels = true,
      .outOfOrderQueues = true,
      .maxGroupSize = kMaxGroupSize,
      .maxItemSizes = {kMaxGroupSize, kMaxGroupSize, kMaxGroupSize},
      .preferredMultiple = vectorBytes() / sizeof(cl_float),
      .nonUniformGroups = true,
      .globalMemory = memory,
      .maxAllocation = maxAllocation,
      .cacheSize = largestCache(),
      .localMemory = 512 * kKiB,
      .constantBuffer = 128 * kMiB,
      .constantArguments = 256,
      .parameterBytes = 4 * kKiB,
      .baseAlignment = kBlockAlignment,
      .printfBytes = 16 * kMiB,
      .images = {.size2d = {16384, 16384},
                 .size3d = {2048, 2048, 2048},
                 .bufferPixels = std::min<size_t>(maxAllocation / sizeof(cl_float4), 128 * kMiB),
                 .layers = 2048,
                 .readArguments = 128,
                 .writeArguments = 128,
                 .readWriteArguments = 128,
                 .samplers = 32,
                 .formats = imageFormats()},
      .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS,
      .extensions = implementedExtensions(),
      .features = implementedFeatures(),
  };
}

}  // namespace clarify::cpu
