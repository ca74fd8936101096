#include "compiler/limits.hpp"

#include <llvm/Support/ErrorHandling.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "compiler/ir_support.hpp"
#include "protocol/channel.hpp"
#include "protocol/module.hpp"
#include "support/arithmetic.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr rlim_t kMostMemory = 4096 * kMiB;
/// Clang recurses once for each level of nesting in the source.
constexpr size_t kMostStack = 512 * kMiB;
constexpr uint64_t kMostPrivateBytes = 64 * kMiB;
constexpr uint64_t kMostInstructions = 20'000'000;

// Signal handlers read these.
std::string tooSlow;
uintptr_t stackEnd = 0;

/// The driver is not our parent, so it learns of a crash from what we wrote to stderr.
void onCrash(int number, siginfo_t* fault, void* /*context*/) {
  if (number == SIGSEGV && reinterpret_cast<uintptr_t>(fault->si_addr) + kMiB - stackEnd < 2 * kMiB)
    exceedLimit("the program is nested too deeply for the compiler's stack");
  writeAll(STDERR_FILENO, sigdescr_np(number));
  _exit(1);
}

void handleSignalsOfThisThread(size_t stackBytes) {
  static std::array<char, 65536> spare;
  const stack_t stack{.ss_sp = spare.data(), .ss_size = spare.size()};
  sigaltstack(&stack, nullptr);
  stackEnd = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stackBytes;
  struct sigaction action{};
  action.sa_sigaction = onCrash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(number, &action, nullptr);
  tooSlow = format("the program takes more than {} seconds to compile, which CLARIFY_COMPILE_SECONDS allows",
                   settings().compileSeconds);
  std::signal(SIGALRM, [](int) { exceedLimit(tooSlow); });  // NOLINT(bugprone-signal-handler): it only writes and exits
}

/// Gives the limit, which a cap on the application may make lower.
rlim_t limitMemory() {
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = std::min(memory.rlim_cur, kMostMemory);
  setrlimit(RLIMIT_AS, &memory);
  static const std::string kTooLarge =
      format("the program takes more than {} MiB of memory to compile", memory.rlim_cur / kMiB);
  std::set_new_handler([] { exceedLimit(kTooLarge); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { exceedLimit(kTooLarge); });
  return memory.rlim_cur;
}

uint64_t inlinedSize(llvm::Function& function, llvm::DenseMap<const llvm::Function*, uint64_t>& known) {
  if (known.contains(&function)) return known[&function];
  uint64_t size = function.getInstructionCount();
  for (const llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
    if (llvm::Function* callee = call->getCalledFunction()) size = saturatingAdd(size, inlinedSize(*callee, known));
  }
  return known[&function] = size;
}

}  // namespace

void exceedLimit(std::string_view excess) {
  writeAll(STDERR_FILENO, kLimitMark);
  writeAll(STDERR_FILENO, excess);
  _exit(1);
}

void startWithinLimits(void (*body)()) {
  static const size_t kStack = std::min<size_t>(kMostStack, limitMemory() / 8);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStack);
  pthread_attr_setguardsize(&attributes, kMiB);
  const auto start = [](void* function) -> void* {
    handleSignalsOfThisThread(kStack);
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  pthread_t thread{};
  if (const int error = pthread_create(&thread, &attributes, start, reinterpret_cast<void*>(body)))
    exceedLimit(format("the compiler cannot start its thread: {}", std::strerror(error)));
}

Deadline::Deadline() { alarm(settings().compileSeconds); }
Deadline::~Deadline() { alarm(0); }

void checkKernelSize(llvm::Function& kernel, const KernelInfo& info) {
  if (info.privateBytes > kMostPrivateBytes) {
    exceedLimit(format("'{}' has {} bytes of private memory for each work-item, and may have {}", info.name,
                       info.privateBytes, kMostPrivateBytes));
  }
  llvm::DenseMap<const llvm::Function*, uint64_t> known;
  if (inlinedSize(kernel, known) > kMostInstructions)
    exceedLimit(format("'{}' has more than {} instructions once its calls are inlined", info.name, kMostInstructions));
}

}  // namespace clarify::compiler
