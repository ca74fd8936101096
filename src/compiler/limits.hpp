#pragma once

#include <string_view>

// What keeps a hostile or mistaken program from taking the machine. docs/settings.md states the figures.

namespace llvm {
class Function;
}

namespace clarify {

struct KernelInfo;

namespace compiler {

inline constexpr size_t kMostSourceBytes = size_t{64} << 20;
inline constexpr size_t kMostTokens = 10'000'000;

/// Ends the process, since neither Clang nor LLVM can be unwound. The driver starts another.
[[noreturn]] void exceedLimit(std::string_view excess);
/// The same, for a limit that the user has set on the process.
[[noreturn]] void exceedUlimit(std::string_view excess);

/// Whether the process should end now, so that the next request gets a new one with all of `ulimit -t` before it.
bool shouldRetire();

/// Runs `body` on a thread of its own, within the limits on memory, nesting and processor time.
void startWithinLimits(void (*body)());
/// While one exists, the limit on time applies.
class Deadline {
 public:
  Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();
};

/// For its private memory, and its size once all calls are inlined. It must not be recursive.
void checkKernelSize(llvm::Function& kernel, const KernelInfo& info);

}  // namespace compiler
}  // namespace clarify
