#pragma once

#include <memory>

#include "protocol/launch_abi.hpp"
#include "protocol/messages.hpp"

namespace clarify::cpu {

/// One variant of a kernel, loaded into this process.
class KernelCode {
 public:
  KernelCode(const std::string& kernel, CodeReply reply);

  KernelEntry* entry() const { return entry_; }
  /// Without the shared object.
  const CodeReply& needs() const { return needs_; }

 private:
  struct Unload {
    void operator()(void* library) const;
  };

  std::unique_ptr<void, Unload> library_;
  KernelEntry* entry_ = nullptr;
  CodeReply needs_;
};

}  // namespace clarify::cpu
