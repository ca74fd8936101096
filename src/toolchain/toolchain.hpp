#pragma once

#include <functional>

#include "protocol/messages.hpp"
#include "support/disk_cache.hpp"
#include "toolchain/early_requests.hpp"
#include "toolchain/kernel_code.hpp"

namespace clarify::toolchain {

struct Options {
  std::filesystem::path cacheFolder;  ///< Empty for no cache.
  uintmax_t cacheBytes = 0;
  std::string cpu;  ///< This and the next two are those of CodeRequest.
  unsigned lanes = 0;
  bool packsVectors = false;
  std::filesystem::path debugFolder;  ///< Where gdb looks for the files of loaded kernels. Empty without a debugger.
  unsigned backgroundCompilers = 1;
  unsigned forcedRival = 0;  ///< For tests: which of a kernel's rival plans to run, counted from 1.
};

/// The compiler as a device uses it, behind the disk cache. A key of the cache covers the whole request and the
/// compiler's identity. Any thread may call it.
class Toolchain {
 public:
  explicit Toolchain(Options options)
      : options_(std::move(options)),
        cache_(options_.cacheFolder, options_.cacheBytes),
        early_(options_.backgroundCompilers) {}

  /// A cached build is used only while each file that it included is unchanged, and each that it missed is missing.
  BuildReply build(BuildRequest request) const;
  /// Completes the request from the module and the options. `moduleDigest` stands for the module's bitcode in the key.
  /// If the compiler has to work, `meanwhile` is called while it does. Throws a Refusal if no code can be made.
  CodeReply generate(const Module& module, const std::string& moduleDigest, CodeRequest request,
                     const std::function<void()>& meanwhile = nullptr) const;
  /// Lets a compiler work on the request in the background. True once `generate` would not have to wait for it.
  bool anticipate(const Module& module, const std::string& moduleDigest, CodeRequest request) const;
  std::optional<Trials> findTrials(const std::string& moduleDigest, CodeRequest request) const;
  void storeTrials(const std::string& moduleDigest, CodeRequest request, const Trials& trials) const;
  KernelCode load(const std::string& kernel, CodeReply reply) const;
  const Options& options() const { return options_; }

 private:
  /// Also completes the request from the options.
  std::string keyOf(const std::string& moduleDigest, CodeRequest& request) const;
  std::optional<std::string> storeForOtherProcesses(const std::string& code) const;

  Options options_;
  DiskCache cache_;
  mutable EarlyRequests early_;
};

}  // namespace clarify::toolchain
