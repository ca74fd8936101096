#pragma once

#include <memory>
#include <string>

namespace clarify::toolchain {

/// The build id of the compiler's executable, which covers LLVM and the built-in library. Reading it starts nothing.
const std::string& compilerIdentity();

/// Sends an encoded request to a compiler process, and gives its reply. One is started when none is idle, and kept.
/// Throws a Refusal if it cannot be started or dies.
std::string askCompiler(const std::string& request);

class Connection;

/// A request that a compiler works on while the driver does something else. No thread waits for it, so the process may
/// fork or exit meanwhile. Destroying it ends that compiler.
class PendingReply {
 public:
  /// Throws a Refusal if no compiler can be started.
  explicit PendingReply(std::string request);
  PendingReply(const PendingReply&) = delete;
  PendingReply& operator=(const PendingReply&) = delete;
  ~PendingReply();

  /// Whether the compiler has done all that it will do.
  bool isReady() const;
  /// Waits, and then does as askCompiler. Call it only once.
  std::string take();

 private:
  std::string request_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace clarify::toolchain
