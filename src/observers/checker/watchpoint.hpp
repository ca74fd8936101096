#pragma once

#include <unistd.h>

#include <cstddef>
#include <memory>

namespace clarify::checker {

/// A watchpoint of the processor on one byte, for the thread that makes it. The system only logs the first few
/// accesses: it sends no signal, and does not log its own.
class Watchpoint {
 public:
  /// Null if the system has none to give, as in most containers.
  static std::unique_ptr<Watchpoint> tryCreate(size_t address);

  explicit Watchpoint(int descriptor) : descriptor_(descriptor) {}
  Watchpoint(const Watchpoint&) = delete;
  Watchpoint& operator=(const Watchpoint&) = delete;
  ~Watchpoint();

  /// Accesses by the C library do not count, since its string functions read beyond the end of a string.
  bool wasHit() const;

 private:
  pid_t owner_ = getpid();
  int descriptor_;
  void* log_ = nullptr;
};

}  // namespace clarify::checker
