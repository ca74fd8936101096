#include "toolchain/toolchain.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "host/processor.hpp"
#include "report/report.hpp"
#include "support/digest.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/resource_limits.hpp"
#include "toolchain/compiler_process.hpp"

namespace clarify::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTrialsKey = "trials";

/// The units that the request compiles come first in the module.
bool isCurrent(const BuildReply& reply, const BuildRequest& request, const fs::path& directory) {
  if (!reply.module) return false;
  for (const SourceUnit& unit : std::span(reply.module->units).first(request.units.size())) {
    for (const auto& [path, contents] : unit.includedFiles) {
      if (readFile(directory / path) != contents) return false;
    }
  }
  std::error_code ignored;
  return std::ranges::none_of(reply.missingFiles,
                              [&](const std::string& path) { return fs::exists(directory / path, ignored); });
}

/// A line for the log of a build that missed a header, if the working directory is a likely reason.
std::string noteOnDirectory(const fs::path& directory) {
  struct stat status{};
  if (stat((directory / ".").c_str(), &status) != 0)
    return format("note: the working directory cannot be searched for headers: {}\n", describeError(errno));
  return status.st_nlink == 0 ? "note: the working directory has been deleted, so no header is found in it\n" : "";
}

}  // namespace

BuildReply Toolchain::build(BuildRequest request) const {
  // The directory is no part of the key, since all that it decides is which files are found.
  const std::string directory = std::exchange(request.workingDirectory, "");
  const std::string key =
      digest({compilerIdentity(), directory.empty() ? "replayed" : "from disk", encode(Request(request))});
  if (const auto entry = cache_.find(key)) {
    auto reply = decode<BuildReply>(*entry);
    if (directory.empty() || isCurrent(reply, request, directory)) return reply;
  }
  request.workingDirectory = directory;
  const std::string encoded = askCompiler(encode(Request(std::move(request))));
  auto reply = decode<BuildReply>(encoded);
  if (reply.module && !reply.dependsOnTime) cache_.store(key, encoded);
  if (!reply.module && !directory.empty() && reply.log.find("file not found") != std::string::npos)
    reply.log += noteOnDirectory(directory);
  return reply;
}

std::string Toolchain::keyOf(const std::string& moduleDigest, CodeRequest& request) const {
  static const Immortal<std::string> processor(host::processorIdentity());
  request.cpu = options_.cpu;
  request.lanes = options_.lanes;
  request.packsVectors = options_.packsVectors;
  return digest({compilerIdentity(), *processor, moduleDigest, encode(Request(request))});
}

bool Toolchain::anticipate(const Module& module, const std::string& moduleDigest, CodeRequest request) const {
  const std::string key = keyOf(moduleDigest, request);
  return cache_.find(key) || early_.start(key, [&] {
    request.bitcode = module.bitcode;
    return encode(Request(std::move(request)));
  });
}

std::optional<Trials> Toolchain::findTrials(const std::string& moduleDigest, CodeRequest request) const {
  const auto entry = cache_.find(digest({kTrialsKey, keyOf(moduleDigest, request)}));
  return entry ? std::optional(decode<Trials>(*entry)) : std::nullopt;
}

void Toolchain::storeTrials(const std::string& moduleDigest, CodeRequest request, const Trials& trials) const {
  cache_.store(digest({kTrialsKey, keyOf(moduleDigest, request)}), encode(trials));
}

CodeReply Toolchain::generate(const Module& module, const std::string& moduleDigest, CodeRequest request,
                              const std::function<void()>& meanwhile) const {
  const std::string key = keyOf(moduleDigest, request);
  EarlyRequests::Request early = early_.take(key);
  if (!early.pending && !early.reply) {
    if (const auto entry = cache_.find(key)) return decode<CodeReply>(*entry);
    request.bitcode = module.bitcode;
    early.pending = std::make_unique<PendingReply>(encode(Request(request)));
  }
  if (meanwhile) meanwhile();
  const std::string encoded = early.reply ? std::move(*early.reply) : early.pending->take();
  auto reply = decode<CodeReply>(encoded);
  if (!reply.error.empty()) {
    const size_t firstLine = std::min(reply.error.find('\n'), reply.error.size());
    Refusal(Rule::CompilerFailed, CL_OUT_OF_RESOURCES, "Clarify's compiler cannot make code for '{}': {}",
            request.kernel.name, reply.error.substr(0, firstLine))
        .excerpt(reply.error.substr(std::min(firstLine + 1, reply.error.size())))
        .raise();
  }
  cache_.store(key, encoded);
  return reply;
}

/// A debugger or a profiler needs a real file to find the kernel's name in.
std::optional<std::string> Toolchain::storeForOtherProcesses(const std::string& code) const {
  if (options_.debugFolder.empty()) return cache_.fileWith(code, ".so");
  static std::atomic<uint64_t> serial;
  std::string path = options_.debugFolder / format("kernel-{}-{}.so", getpid(), ++serial);
  writeFile(path, code);
  return path;
}

KernelCode Toolchain::load(const std::string& kernel, CodeReply reply) const {
  const std::optional<std::string> path = storeForOtherProcesses(reply.sharedObject);
  return {kernel, std::move(reply), path};
}

}  // namespace clarify::toolchain
