#pragma once

#include "protocol/messages.hpp"
#include "support/disk_cache.hpp"
#include "toolchain/kernel_code.hpp"

namespace clarify::toolchain {

struct Options {
  std::filesystem::path cacheFolder;  ///< Empty for no cache.
  uintmax_t cacheBytes = 0;
  std::string cpu;  ///< This and the next two are those of CodeRequest.
  unsigned lanes = 0;
  bool packsVectors = false;
  std::filesystem::path debugFolder;  ///< Where gdb looks for the files of loaded kernels. Empty without a debugger.
};

/// The compiler as a device uses it, behind the disk cache. A key of the cache covers the whole request and the
/// compiler's identity. Any thread may call it.
class Toolchain {
 public:
  explicit Toolchain(Options options)
      : options_(std::move(options)), cache_(options_.cacheFolder, options_.cacheBytes) {}

  /// A cached build is used only while each file that it included is unchanged, and each that it missed is missing.
  BuildReply build(BuildRequest request) const;
  /// Completes the request from the module and the options. `moduleDigest` stands for the module's bitcode in the key.
  /// Throws a Refusal if no code can be made.
  CodeReply generate(const Module& module, const std::string& moduleDigest, CodeRequest request) const;
  KernelCode load(const std::string& kernel, CodeReply reply) const;

 private:
  std::optional<std::string> storeForOtherProcesses(const std::string& code) const;

  Options options_;
  DiskCache cache_;
};

}  // namespace clarify::toolchain
