#include "devices/cpu/kernel_code.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>

#include "devices/cpu/cached_compiler.hpp"
#include "support/file.hpp"
#include "support/resource_limits.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace clarify::cpu {
namespace {

/// Given a path that it has seen before, dlopen returns the earlier library, and descriptor numbers are reused. So each
/// path is made unique by a serial number, whose bits are written as the redundant components "/." and "//".
std::string uniquePathOf(const FileDescriptor& file) {
  static std::atomic<uint64_t> serial;
  std::string path = "/proc/self/fd";
  for (uint64_t bits = ++serial; bits != 0; bits >>= 1) path += bits & 1 ? "/." : "//";
  return path + '/' + std::to_string(file.get());
}

/// A debugger or a profiler needs a real file to find the kernel's name in.
std::optional<std::string> storeForOtherProcesses(const std::string& code) {
  if (settings().debugFolder.empty()) return cache().fileWith(code, ".so");
  static std::atomic<uint64_t> serial;
  std::string path = settings().debugFolder / format("kernel-{}-{}.so", getpid(), ++serial);
  writeFile(path, code);
  return path;
}

}  // namespace

KernelCode::KernelCode(const std::string& kernel, CodeReply reply) : needs_(std::move(reply)) {
  const std::string code = std::exchange(needs_.sharedObject, {});
  const auto load = [&](const std::string& path) { library_.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)); };
  if (const std::optional<std::string> path = storeForOtherProcesses(code)) load(*path);
  // A file in memory works even where the cache is missing or mounted noexec.
  if (!library_) load(uniquePathOf(createMemoryFile(kernel, code)));
  if (library_) entry_ = dlsym(library_.get(), entrySymbol(kernel).c_str());
  if (!entry_)
    throw std::runtime_error(
        format("the code of '{}' cannot be loaded: {}{}", kernel, dlerror(), limitsBehind(ENOMEM)));
}

void KernelCode::Unload::operator()(void* library) const { dlclose(library); }

}  // namespace clarify::cpu
