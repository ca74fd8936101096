#include "compiler/limits.hpp"

#include <llvm/Support/ErrorHandling.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ctime>

#include "compiler/ir_support.hpp"
#include "protocol/channel.hpp"
#include "protocol/module.hpp"
#include "support/arithmetic.hpp"
#include "support/file.hpp"
#include "support/resource_limits.hpp"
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
  writeAll(STDERR_FILENO, strsignal(number));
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

/// Returns the limit, which `ulimit -v` or `ulimit -d` may make lower than ours.
size_t limitMemory() {
  const size_t space = std::min(resourceLimit(RLIMIT_AS).value_or(kMostMemory), kMostMemory);
  const size_t least = std::min(resourceLimit(RLIMIT_DATA).value_or(space), space);
  static const bool kIsOurs = least == kMostMemory;
  static const std::string kTooLarge = format("the program takes more than {} MiB of memory to compile{}", least / kMiB,
                                              kIsOurs ? "" : limitsBehind(ENOMEM));
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = space;
  setrlimit(RLIMIT_AS, &memory);
  std::set_new_handler([] { kIsOurs ? exceedLimit(kTooLarge) : exceedUlimit(kTooLarge); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { std::get_new_handler()(); });
  return least;
}

/// At `ulimit -t` the system kills a process without a word, so a timer ends this one a tenth of a second earlier.
void watchProcessorTime() {
  const std::optional<uint64_t> seconds = resourceLimit(RLIMIT_CPU);
  if (seconds.value_or(0) == 0) return;
  static const std::string kTooSlow =
      format("the program takes too long to compile (ulimit -t allows {} seconds of processor time)", *seconds);
  std::signal(SIGPROF,
              [](int) { exceedUlimit(kTooSlow); });  // NOLINT(bugprone-signal-handler): it only writes and exits
  const itimerval timer{.it_value = {.tv_sec = static_cast<time_t>(*seconds - 1), .tv_usec = 900'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

/// The linker writes each kernel to a file in memory, to which `ulimit -f` applies as to any file.
void watchFileSize() {
  static const std::string kTooLarge = "the kernel's code does not fit in a file" + limitsBehind(EFBIG);
  std::signal(SIGXFSZ,
              [](int) { exceedUlimit(kTooLarge); });  // NOLINT(bugprone-signal-handler): it only writes and exits
}

[[noreturn]] void exitWith(std::string_view mark, std::string_view excess) {
  writeAll(STDERR_FILENO, mark);
  writeAll(STDERR_FILENO, excess);
  _exit(1);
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

void exceedLimit(std::string_view excess) { exitWith(kLimitMark, excess); }
void exceedUlimit(std::string_view excess) { exitWith(kUlimitMark, excess); }

bool shouldRetire() {
  const std::optional<uint64_t> seconds = resourceLimit(RLIMIT_CPU);
  return seconds && 10 * static_cast<uint64_t>(std::clock()) / CLOCKS_PER_SEC >= *seconds;
}

void startWithinLimits(void (*body)()) {
  // These are read before our own limit is set.
  const std::string memoryLimits = limitsBehind(ENOMEM);
  static const size_t kStack = std::min<size_t>(kMostStack, limitMemory() / 8);
  watchProcessorTime();
  watchFileSize();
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
    exceedUlimit(format("Clarify's compiler cannot start its thread{}: {}", memoryLimits, describeError(error)));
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
