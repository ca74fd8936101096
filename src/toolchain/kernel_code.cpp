#include "toolchain/kernel_code.hpp"

#include <dlfcn.h>

#include <atomic>

#include "support/file.hpp"
#include "support/resource_limits.hpp"
#include "support/text.hpp"

namespace clarify::toolchain {
namespace {

/// Given a path that it has seen before, dlopen returns the earlier library, and descriptor numbers are reused. So each
/// path is made unique by a serial number, whose bits are written as the redundant components "/." and "//".
std::string uniquePathOf(const FileDescriptor& file) {
  static std::atomic<uint64_t> serial;
  std::string path = "/proc/self/fd";
  for (uint64_t bits = ++serial; bits != 0; bits >>= 1) path += bits & 1 ? "/." : "//";
  return path + '/' + std::to_string(file.get());
}

}  // namespace

KernelCode::KernelCode(const std::string& kernel, CodeReply reply, const std::optional<std::string>& file)
    : needs_(std::move(reply)) {
  const std::string code = std::exchange(needs_.sharedObject, {});
  const auto load = [&](const std::string& path) { library_.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)); };
  if (file) load(*file);
  // A file in memory works even where the cache is missing or mounted noexec.
  if (!library_) load(uniquePathOf(createMemoryFile(kernel, code)));
  if (library_) entry_ = dlsym(library_.get(), entrySymbol(kernel).c_str());
  if (!entry_)
    throw std::runtime_error(
        format("the code of '{}' cannot be loaded: {}{}", kernel, dlerror(), limitsBehind(ENOMEM)));
}

void KernelCode::Unload::operator()(void* library) const { dlclose(library); }

}  // namespace clarify::toolchain
