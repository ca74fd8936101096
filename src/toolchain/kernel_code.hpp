#pragma once

#include <memory>

#include "protocol/launch_abi.hpp"
#include "protocol/messages.hpp"

namespace clarify::toolchain {

/// One variant of a kernel, loaded into this process.
class KernelCode {
 public:
  /// `file` is the path of a file that holds the reply's shared object, if there is one.
  KernelCode(const std::string& kernel, CodeReply reply, const std::optional<std::string>& file);

  KernelEntry* entry() const { return reinterpret_cast<KernelEntry*>(entry_); }
  DebugEntry* debugEntry() const { return reinterpret_cast<DebugEntry*>(entry_); }
  /// The compiler's reply, without the shared object.
  const CodeReply& needs() const { return needs_; }

 private:
  struct Unload {
    void operator()(void* library) const;
  };

  std::unique_ptr<void, Unload> library_;
  void* entry_ = nullptr;
  CodeReply needs_;
};

}  // namespace clarify::toolchain
